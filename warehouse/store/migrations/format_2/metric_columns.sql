-- A metric's interval, lead time and subgroup are columns.
alter table results.metrics add column low double;
alter table results.metrics add column high double;
alter table results.metrics add column lead_min double;
alter table results.metrics add column subgroup varchar;
