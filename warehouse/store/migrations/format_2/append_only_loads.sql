-- Raw data is append-only: a row that is not in force moves to the schema `inactive`.
-- Rows that format 1 replaced or skipped were never kept, so `known_count` stays null for its loads.
alter table raw.loads add column known_count bigint;
alter table raw.plan_points add column exempt boolean default false;
alter table raw.plan_points alter column exempt drop default;
alter table raw.demand add column is_additional boolean default false;
alter table raw.demand alter column is_additional drop default;

create schema inactive;
create table inactive.incomplete_records (
    load_id integer not null, table_name varchar, record_id varchar
);

create table inactive.track_points as from raw.track_points limit 0;
alter table inactive.track_points alter column load_id set not null;
alter table inactive.track_points alter column day set not null;
alter table inactive.track_points alter column provenance set not null;

create table inactive.sector_volumes as from raw.sector_volumes limit 0;
alter table inactive.sector_volumes alter column load_id set not null;
alter table inactive.sector_volumes alter column provenance set not null;

create table inactive.configurations as from raw.configurations limit 0;
alter table inactive.configurations alter column load_id set not null;
alter table inactive.configurations alter column provenance set not null;

create table inactive.plan_points as from raw.plan_points limit 0;
alter table inactive.plan_points alter column load_id set not null;
alter table inactive.plan_points alter column day set not null;
alter table inactive.plan_points alter column provenance set not null;

create table inactive.demand as from raw.demand limit 0;
alter table inactive.demand alter column load_id set not null;
alter table inactive.demand alter column day set not null;
alter table inactive.demand alter column provenance set not null;

create table inactive.capacities as from raw.capacities limit 0;
alter table inactive.capacities alter column load_id set not null;
alter table inactive.capacities alter column provenance set not null;

create table inactive.clearances as from raw.clearances limit 0;
alter table inactive.clearances alter column load_id set not null;
alter table inactive.clearances alter column day set not null;
alter table inactive.clearances alter column provenance set not null;

create table inactive.weather as from raw.weather limit 0;
alter table inactive.weather alter column load_id set not null;
alter table inactive.weather alter column day set not null;
alter table inactive.weather alter column provenance set not null;

create table raw.configuration_schedules as
select
    *, null::varchar as weekdays, null::time as daily_from, null::time as daily_to,
    null::varchar as time_zone
from raw.configurations limit 0;
alter table raw.configuration_schedules alter column load_id set not null;
alter table raw.configuration_schedules alter column provenance set not null;

create table raw.capacity_schedules as
select
    *, null::varchar as weekdays, null::time as daily_from, null::time as daily_to,
    null::varchar as time_zone
from raw.capacities limit 0;
alter table raw.capacity_schedules alter column load_id set not null;
alter table raw.capacity_schedules alter column provenance set not null;

-- Stand-in sectors are in force only while there are no others.
insert into inactive.sector_volumes
from raw.sector_volumes
where provenance = 'assumed' and starts_with(sector_id, 'STANDIN-') and exists (
    from raw.sector_volumes where not (provenance = 'assumed' and starts_with(sector_id, 'STANDIN-'))
);
delete from raw.sector_volumes
where provenance = 'assumed' and sector_id in (select sector_id from inactive.sector_volumes);
update meta.day_digests set digest = uuid()
where relation = 'raw.sector_volumes' and exists (from inactive.sector_volumes);
