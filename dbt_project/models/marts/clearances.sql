-- One row per logged clearance, in standard units, with its flight or its drop_reason.
{{ config(materialized='daily', meta={'spills': false}) }}

with parsed_clearances as (
    select distinct
        * exclude (load_id, unit),
        upper(trim(value)) as text,
        -- As in FL350, M.78, 250 kt or H090.
        regexp_extract(
            text, '^([A-Z]*) ?([0-9]*[.,]?[0-9]+) ?([A-Z°]*)$', ['prefix', 'digits', 'suffix']
        ) as parts,
        try_cast(replace(parts['digits'], ',', '.') as double) as number,
        coalesce(nullif(parts['suffix'], ''), nullif(parts['prefix'], ''), upper(unit), '')
            as given_unit
    from {{ source('raw', 'clearances') }}
    where {{ in_build_day() }}
),

converted_clearances as (
    select
        *,
        text in ('CANCEL', 'CANCELLED', 'RESUME') as is_cancellation,
        case
            when kind != 'level' then null
            when given_unit in ('FL', 'F', 'A', '') and number < 1000 then 100 * number
            when given_unit in ('FT', 'FEET', 'A', '') then number
            when given_unit in ('M', 'METRES', 'METERS') then round(number / 0.3048)
        end as height_ft,
        case
            when kind != 'speed' then null
            when given_unit in ('KT', 'KTS', 'KNOT', 'KNOTS', 'KIAS', 'N', '') then number
            when given_unit in ('KMH', 'KM/H') then round(number / 1.852)
        end as number_kt,
        case
            when kind != 'speed' then null
            when given_unit in ('M', 'MACH', '') and number < 3 then number
            -- Flight plans write Mach 0.78 as M078.
            when given_unit in ('M', 'MACH') then number / 100
        end as mach_number
    from parsed_clearances
),

clearances as (
    select
        row_number() over () as clearance_number,
        day,
        issued_at,
        callsign,
        kind,
        value,
        if(height_ft between 100 and {{ setting('plans.max_altitude_ft') }}, height_ft, null)
            as level_ft,
        if(number_kt between 40 and {{ setting('tracks.max_speed_kt') }}, number_kt, null)
            as speed_kt,
        if(mach_number between 0.2 and 3, mach_number, null) as mach,
        if(
            kind = 'heading' and number <= 360
            and given_unit in ('DEG', 'DEGREES', '°', 'H', 'HDG', ''), number % 360, null
        ) as heading_deg,
        if(kind = 'direct' and not is_cancellation, regexp_replace(text, '^DCT +', ''), null)
            as waypoint,
        is_cancellation,
        provenance
    from converted_clearances
),

flights as (
    select * from {{ ref('flights') }}
    where {{ in_build_day(before=1, after=1) }}
),

matches as (
    select
        clearance_number,
        flight_id,
        {{ compute_overlap_s('issued_at', 'issued_at', 'first_seen_at', 'last_seen_at') }}
            as overlap_s
    from clearances
    inner join flights using (callsign)
    where overlap_s >= -{{ 60 * setting('plans.clearance_margin_min') }}
    qualify row_number() over (
        partition by clearance_number order by overlap_s desc, flight_id asc
    ) = 1
)

select
    clearances.* exclude (clearance_number),
    matches.flight_id,
    coalesce(matches.overlap_s = 0, false) as is_in_coverage,
    case
        when
            coalesce(level_ft, speed_kt, mach, heading_deg) is null
            and waypoint is null and not is_cancellation
            then 'unreadable value'
        when matches.flight_id is not null then null
        when callsign in (select callsign from flights) then 'no flight at that time'
        else 'unknown callsign'
    end as drop_reason
from clearances
left join matches using (clearance_number)
-- Deduplicate on the parsed value, because overlapping files may format it differently.
qualify row_number() over (
    partition by issued_at, callsign, kind, level_ft, speed_kt, mach, heading_deg, waypoint
    order by value, provenance
) = 1
