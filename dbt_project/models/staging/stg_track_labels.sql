-- One row per day and set of labels that an aircraft's reports carry.
-- Reports store only the integer label_id, because text columns are the most expensive to store.
{{ config(materialized='daily', meta={'margin_days': 0}) }}

with labels as (
    select
        day,
        aircraft_key,
        callsign,
        icao24,
        origin,
        destination,
        aircraft_type,
        provenance,
        count(*) as report_count
    from {{ source('raw', 'track_points') }}
    where {{ in_build_day() }}
    group by all
)

select
    *,
    coalesce(icao24, aircraft_key) as aircraft_id,
    -- A key that repeats the address, or is a non-ICAO address, names no flight.
    if(aircraft_key like '~%', null, nullif(aircraft_key, icao24)) as flight_key,
    -- A content hash, so that a build interrupted after this model mislabels no report.
    -- Of two duplicate reports the lower label_id is kept, so null callsigns sort last.
    (md5_number_lower(to_json([
        aircraft_key, callsign, icao24, origin, destination, aircraft_type, provenance::varchar
    ])) >> 2)::bigint + if(callsign is null, 1::bigint << 62, 0) as label_id
from labels
