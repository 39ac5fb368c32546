-- The operations records of a wind-power company for 2025. Every name and figure is made up.
-- The rows are drawn by a hash of their keys, so they are the same on every server and every day.

CREATE TABLE sites (
    site_cd text PRIMARY KEY,
    site_nm text NOT NULL UNIQUE,
    rgn text NOT NULL,
    site_typ text NOT NULL,
    grid_cap text,
    ppa jsonb
);

CREATE TABLE models (
    mdl_cd text PRIMARY KEY,
    oem_nm text NOT NULL,
    drv_typ text NOT NULL,
    rated_kw integer NOT NULL,
    rotor_dia text NOT NULL
);

CREATE TABLE turbines (
    wtg_id integer PRIMARY KEY,
    wtg_tag text NOT NULL UNIQUE,
    site_cd text NOT NULL REFERENCES sites,
    mdl_cd text NOT NULL REFERENCES models,
    cod_dt date NOT NULL,
    wty_end date
);

CREATE TABLE prod_readings (
    wtg_id integer REFERENCES turbines,
    prd_mth date,
    prd_hrs integer NOT NULL,
    gross_mwh numeric(7, 2) NOT NULL,
    aux_mwh numeric(5, 2),
    curt_mwh numeric(6, 2) NOT NULL,
    ws_avg numeric(4, 1) NOT NULL,
    dt_hrs jsonb NOT NULL,
    PRIMARY KEY (wtg_id, prd_mth)
);

CREATE TABLE alarm_codes (
    alm_cd integer PRIMARY KEY,
    alm_txt text NOT NULL,
    subsys text NOT NULL,
    sev_lvl integer NOT NULL,
    stop_flg boolean NOT NULL
);

CREATE TABLE alarms (
    alm_id integer PRIMARY KEY,
    wtg_id integer NOT NULL REFERENCES turbines,
    alm_cd integer NOT NULL REFERENCES alarm_codes,
    src_sys text NOT NULL,
    raised_ts timestamp NOT NULL,
    ack_ts timestamp,
    clr_ts timestamp
);

CREATE TABLE technicians (
    tech_id integer PRIMARY KEY,
    tech_nm text NOT NULL,
    base_cd text REFERENCES sites,
    hr_rate numeric(5, 2) NOT NULL,
    certs jsonb NOT NULL
);

CREATE TABLE work_orders (
    wo_id integer PRIMARY KEY,
    wtg_id integer NOT NULL REFERENCES turbines,
    tech_id integer REFERENCES technicians,
    wo_typ text NOT NULL,
    prio text NOT NULL,
    wo_stat text NOT NULL,
    opn_dt date NOT NULL,
    cls_dt date,
    lab_tm text
);

CREATE TABLE parts (
    part_no text PRIMARY KEY,
    part_txt text NOT NULL,
    unit_eur numeric(7, 2) NOT NULL,
    qty_oh integer NOT NULL,
    qty_rsv integer,
    rop_qty integer NOT NULL,
    lead_tm text
);

CREATE TABLE wo_parts (
    wo_id integer REFERENCES work_orders,
    part_no text REFERENCES parts,
    qty_used integer NOT NULL,
    PRIMARY KEY (wo_id, part_no)
);

-- A whole number from 0 to sides - 1.
CREATE FUNCTION roll(seed text, sides integer) RETURNS integer LANGUAGE sql IMMUTABLE
AS $$ SELECT ('x' || left(md5(seed), 7))::bit(28)::integer % sides $$;

-- A word as people type it: now and then in capitals, or with a space before or after.
CREATE FUNCTION typed(word text, seed text) RETURNS text LANGUAGE sql IMMUTABLE
AS $$ SELECT CASE roll('typed' || seed, 10)
    WHEN 0 THEN upper(word COLLATE "C") WHEN 1 THEN initcap(word COLLATE "C")
    WHEN 2 THEN word || ' ' WHEN 3 THEN ' ' || word ELSE word END $$;

INSERT INTO sites VALUES
    ('BRK', 'Brackenfell', 'North', 'onshore', '42 MW',
     '{"buyer": "Norland Power", "tariff": {"energy": 61.5, "curtailment": 38}, "avail_pct": 97}'),
    ('CLD', 'Coldharbour Moor', 'North', 'Onshore ', '36000 kW',
     '{"buyer": "Norland Power", "tariff": {"energy": 58}, "avail_pct": 96.5}'),
    ('GUL', 'Gull Bank', 'East', 'OFFSHORE', '90 MW',
     '{"buyer": "Estuary Energy", "tariff": {"energy": 92, "curtailment": 70}, "avail_pct": 95}'),
    ('HTH', 'Heather Ridge', 'West', 'ONSHORE', '24 MW',
     '{"buyer": "Vale Steelworks", "tariff": {"energy": 66, "curtailment": 41.5}, "avail_pct": 97}'),
    ('SKR', 'Skerry Sound', 'West', 'offshore', '135MW',
     '{"buyer": "Estuary Energy", "tariff": {"energy": 87.5, "curtailment": 64}, "avail_pct": 95}'),
    ('WND', 'Windle Flats', 'East', 'onshore', '50 MW',
     '{"buyer": "Fenland Utilities", "tariff": {"energy": 55, "curtailment": 30}, "avail_pct": 97.5}'),
    ('TOR', 'Torrin Head', 'North', 'onshore', NULL, NULL);

INSERT INTO models VALUES
    ('AE-2300', 'Aerion', 'geared', 2300, '93 m'),
    ('AE-3400', 'Aerion', 'geared', 3400, '118m'),
    ('BO-3000', 'Boreal', 'direct', 3000, '112 m'),
    ('BO-6000', 'Boreal', 'direct', 6000, '152 m'),
    ('CA-4200', 'Castellan', 'geared', 4200, '138 M'),
    ('DV-8000', 'Dovrin', 'hybrid', 8000, '168 m');

-- Each site was built in two stages, the second with larger machines.
INSERT INTO turbines
SELECT first_id + n - 1,
       site_cd || '-' || lpad(n::text, 2, '0'),
       site_cd,
       CASE WHEN n <= 8 THEN early_model ELSE late_model END,
       cod_dt,
       CASE WHEN cod_dt >= DATE '2018-01-01' THEN cod_dt + 1826 END
FROM (VALUES
    ('BRK', 1, 16, 'AE-2300', 'AE-3400', DATE '2014-05-12'),
    ('CLD', 17, 12, 'BO-3000', 'AE-3400', DATE '2017-04-03'),
    ('GUL', 29, 14, 'BO-6000', 'DV-8000', DATE '2019-06-17'),
    ('HTH', 43, 10, 'AE-2300', 'BO-3000', DATE '2013-08-26'),
    ('SKR', 53, 18, 'BO-6000', 'DV-8000', DATE '2021-05-10'),
    ('WND', 71, 14, 'AE-3400', 'CA-4200', DATE '2020-03-23')
) AS plan (site_cd, first_id, size, early_model, late_model, begun),
    generate_series(1, size) AS n,
    LATERAL (SELECT begun + 6 * n + CASE WHEN n > 8 THEN 700 ELSE 0 END AS cod_dt) AS built;

INSERT INTO alarm_codes VALUES
    (101, 'Pitch battery voltage low', 'pitch', 2, false),
    (102, 'Blade angles disagree', 'pitch', 3, true),
    (103, 'Pitch motor overload', 'pitch', 2, true),
    (201, 'Yaw misalignment', 'yaw', 1, false),
    (202, 'Cable twist limit reached', 'yaw', 2, true),
    (203, 'Yaw brake pressure lost', 'yaw', 3, true),
    (301, 'Lubricant level low', 'drivetrain', 2, false),
    (302, 'Main bearing temperature high', 'drivetrain', 3, false),
    (303, 'Drivetrain vibration trip', 'drivetrain', 4, true),
    (401, 'Generator fan feedback missing', 'generator', 1, false),
    (402, 'Stator winding overheated', 'generator', 3, true),
    (403, 'Generator overspeed', 'generator', 4, true),
    (501, 'Coolant flow low', 'converter', 2, false),
    (502, 'DC link overvoltage', 'converter', 3, true),
    (503, 'Converter earth fault', 'converter', 4, true),
    (601, 'Anemometer signal implausible', 'controls', 1, false),
    (602, 'Communication timeout', 'controls', 1, false),
    (603, 'Safety chain open', 'controls', 4, true);

-- Some turbines raise far more alarms than others, and each has one subsystem that plays up.
INSERT INTO alarms
SELECT n,
       wtg_id,
       alm_cd,
       typed(CASE roll('source' || n, 14) WHEN 0 THEN 'test' WHEN 1 THEN 'manual' ELSE 'scada' END,
             'source' || n),
       raised_ts,
       CASE WHEN seconds > 600 AND roll('seen' || n, 9) > 0
            THEN raised_ts + (40 + roll('ack' || n, least(seconds - 40, 1500 + 45 * wtg_id)))
                 * INTERVAL '1 second' END,
       CASE WHEN roll('stuck' || n, 70) > 0 AND raised_ts + seconds * INTERVAL '1 second' < '2026-01-01'
            THEN raised_ts + seconds * INTERVAL '1 second' END
FROM generate_series(1, 1200) AS n
CROSS JOIN LATERAL (
    SELECT 1 + 25 * least(roll('unit' || n, 84), roll('prone' || n, 84)) % 84 AS wtg_id,
           TIMESTAMP '2025-01-01' + ((n - 1) * 26280 + roll('raised' || n, 26280))
               * INTERVAL '1 second' AS raised_ts
) AS event
JOIN alarm_codes ON alm_cd = 101 + roll('code' || n, 3)
    + 100 * roll(CASE WHEN roll('habit' || n, 2) = 0 THEN 'sore' || wtg_id ELSE 'any' || n END, 6)
CROSS JOIN LATERAL (
    SELECT CASE WHEN roll('brief' || n, CASE WHEN stop_flg THEN 12 ELSE 3 END) = 0
                THEN 3 + roll('blip' || n, 90)
                ELSE 300 + roll('long' || n, CASE WHEN stop_flg THEN 40000 * sev_lvl ELSE 20000 END)
           END AS seconds
) AS spell
ORDER BY n;

-- Fault hours follow from the alarm log, and energy from the wind and the hours that are left.
INSERT INTO prod_readings
SELECT wtg_id,
       prd_mth,
       prd_hrs,
       possible * (1 - curtailed),
       CASE WHEN roll('meter' || key, 25) > 0 THEN rated_kw * (12 + roll('aux' || key, 14)) / 10000.0 END,
       possible * curtailed,
       CASE WHEN roll('iced' || key, 16) = 0 THEN -999 ELSE wind END,
       jsonb_build_object('fault', fault, 'maint', maint, 'excused',
           jsonb_strip_nulls(jsonb_build_object('grid', grid, 'weather', nullif(weather, 0))))
FROM turbines
JOIN models USING (mdl_cd)
CROSS JOIN generate_series(1, 12) AS m
CROSS JOIN make_date(2025, m, 1) AS prd_mth
CROSS JOIN concat(wtg_id, '/', m) AS key
LEFT JOIN (
    SELECT wtg_id, extract(MONTH FROM raised_ts)::integer AS m,
           round(sum(extract(EPOCH FROM clr_ts - raised_ts)) / 3600, 1) AS hours
    FROM alarms JOIN alarm_codes USING (alm_cd)
    WHERE stop_flg AND src_sys !~* 'test'
    GROUP BY 1, 2
) AS stops USING (wtg_id, m)
CROSS JOIN LATERAL (
    SELECT 24 * ((prd_mth + INTERVAL '1 month')::date - prd_mth) AS prd_hrs,
           coalesce(hours, 0) AS fault,
           least(roll('maint' || key, 22), roll('service' || key, 22)) AS maint,
           greatest(roll('grid' || site_cd || m, 40) - 24, 0) AS grid,
           CASE WHEN rated_kw >= 6000 AND m NOT BETWEEN 5 AND 8 THEN roll('storm' || site_cd || m, 36)
                ELSE 0 END AS weather,
           6.0 + 0.4 * abs(m - 6.8) + CASE WHEN rated_kw >= 6000 THEN 1.5 ELSE 0 END
               + (roll('wind' || site_cd || m, 11) + roll('gust' || key, 5) - 7) / 10.0 AS wind,
           roll('curtail' || key, 15 + 30 * roll('feeder' || wtg_id, 5)) / 1000.0 AS curtailed
) AS month
CROSS JOIN LATERAL (
    SELECT rated_kw / 1000.0 * (prd_hrs - fault - maint - grid - weather) * (wind - 2.6) * 0.07
           * (1 - CASE WHEN roll('worn' || wtg_id, 7) = 0 THEN 70 ELSE 0 END / 1000.0
                - roll('health' || wtg_id, 70) / 1000.0) AS possible
) AS energy
ORDER BY m, wtg_id;

-- Four technicians to a site, and a flying squad of two that is sent only to emergencies.
INSERT INTO technicians
SELECT n,
       name,
       base_cd,
       46 + 2 * roll('rate' || n, 10) + CASE WHEN at_sea THEN 14 ELSE 0 END,
       jsonb_strip_nulls(jsonb_build_object(
           'height', DATE '2025-09-15' + roll('height' || n, 700),
           'sea_survival', CASE WHEN at_sea OR roll('swim' || n, 4) = 0
                                THEN DATE '2025-09-15' + roll('sea' || n, 700) END,
           'high_voltage', CASE WHEN roll('spark' || n, 2) = 0
                                THEN DATE '2025-09-15' + roll('volts' || n, 1000) END))
FROM unnest(ARRAY[
    'Astrid Holm', 'Bram de Wit', 'Carla Ibarra', 'Declan Roche', 'Esme Tanaka', 'Farid Mansour',
    'Greta Sauer', 'Hamish Kerr', 'Imani Njoroge', 'Joao Pires', 'Katya Lisko', 'Lars Eide',
    'Mei Lan Ho', 'Niall Brody', 'Oona Laine', 'Piotr Zielak', 'Quentin Roy', 'Rhian Pugh',
    'Sanjay Nair', 'Tove Dahl', 'Ugo Ferri', 'Vilma Kovacs', 'Wendell Cole', 'Yara Saleh',
    'Zeno Marek', 'Aoife Tierney'
]) WITH ORDINALITY AS names (name, n),
    LATERAL (SELECT (ARRAY['BRK', 'CLD', 'GUL', 'HTH', 'SKR', 'WND'])[(n + 3) / 4] AS base_cd) AS base,
    LATERAL (SELECT coalesce(base_cd IN ('GUL', 'SKR'), true) AS at_sea) AS crew;

-- The later a job was opened, the likelier it is to be unfinished.
INSERT INTO work_orders
SELECT n,
       wtg_id,
       CASE WHEN status = 'new' THEN NULL
            WHEN prio = 'P1' AND roll('squad' || n, 3) = 0 THEN 25 + roll('tech' || n, 2)
            ELSE roll('tech' || n, 4) + (SELECT min(tech_id) FROM technicians WHERE base_cd = site_cd) END,
       wo_typ,
       prio,
       typed(status, 'status' || n),
       opn_dt,
       CASE WHEN status = 'closed'
            THEN least(opn_dt + roll('took' || n, CASE prio WHEN 'P1' THEN 4 ELSE 21 END), DATE '2025-12-31') END,
       CASE WHEN status <> 'closed' THEN NULL
            WHEN roll('clock' || n, 4) = 0 THEN 30 * halves || ' min'
            ELSE trim_scale(halves * 0.5) || ' h' END
FROM generate_series(1, 1000) AS n
JOIN turbines ON wtg_id = 1 + roll('machine' || n, 84)
CROSS JOIN LATERAL (
    SELECT (ARRAY['PM', 'PM', 'PM', 'CM', 'CM', 'CM', 'CM', 'INS', 'INS', 'RET'])[1 + roll('kind' || n, 10)] AS wo_typ,
           DATE '2025-01-02' + (n - 1) * 363 / 1000 AS opn_dt,
           CASE WHEN roll('late' || n, 1020 - n) < 25
                THEN (ARRAY['new', 'new', 'in progress', 'in progress', 'on hold'])[1 + roll('state' || n, 5)]
                WHEN roll('dropped' || n, 20) = 0 THEN 'cancelled' ELSE 'closed' END AS status
) AS job
CROSS JOIN LATERAL (
    SELECT 'P' || CASE wo_typ WHEN 'CM' THEN 1 + roll('prio' || n, 3) ELSE 2 + roll('prio' || n, 2) END AS prio,
           2 + roll('labour' || n, CASE wo_typ WHEN 'INS' THEN 7 WHEN 'PM' THEN 15 ELSE 27 END) AS halves
) AS effort
ORDER BY n;

INSERT INTO parts VALUES
    ('SP-101', 'Pitch battery pack', 640.00, 14, 9, 6, '3 wk'),
    ('SP-102', 'Pitch motor', 2890.00, 5, 1, 2, '45 d'),
    ('SP-103', 'Blade angle encoder', 415.50, 3, NULL, 4, '10 d'),
    ('SP-104', 'Leading-edge tape, roll', 96.40, 48, 6, 15, '5d'),
    ('SP-201', 'Yaw brake pad set', 228.00, 22, 14, 10, '2 WK'),
    ('SP-202', 'Yaw drive', 5350.00, 3, 0, 1, '12 wk'),
    ('SP-203', 'Cable twist switch', 142.80, 11, NULL, 4, ' 7 d'),
    ('SP-301', 'Gear oil, 20 litres', 118.60, 95, 20, 40, '4 d'),
    ('SP-302', 'Oil filter element', 64.20, 30, 0, 30, '1 wk'),
    ('SP-303', 'Bearing grease cartridge', 18.90, 260, 35, 80, '3 d'),
    ('SP-304', 'High-speed shaft coupling', 3720.00, 2, 2, 1, 'TBC'),
    ('SP-305', 'Vibration sensor', 305.00, 16, 3, 5, '14 d'),
    ('SP-401', 'Carbon brush set', 87.30, 54, NULL, 20, '2 wk'),
    ('SP-402', 'Generator cooling fan', 1160.00, 0, 0, 2, '6 wk '),
    ('SP-403', 'Slip ring', 2475.00, 6, 2, 2, '8wk'),
    ('SP-501', 'Power module', 4180.00, 7, 5, 3, '16 wk'),
    ('SP-502', 'Coolant pump', 780.00, 9, 1, 3, '21 D'),
    ('SP-503', 'Coolant, 10 litres', 42.70, 70, 12, 25, '4 d'),
    ('SP-504', 'DC link capacitor', 535.00, 13, 4, 6, NULL),
    ('SP-601', 'Ultrasonic anemometer', 1340.00, 4, NULL, 5, '30 d'),
    ('SP-602', 'Network switch', 390.00, 8, 0, 3, 'tbc'),
    ('SP-603', 'Safety relay', 124.60, 19, 2, 8, '10 d'),
    ('SP-604', 'Cabinet air filter', 23.50, 140, 30, 50, '1 wk'),
    ('SP-605', 'Aviation light', 865.00, 5, 1, 2, '5 wk');

-- Servicing uses up consumables; the dear parts go into repairs and retrofits.
INSERT INTO wo_parts
SELECT wo_id, part_no, 1 + roll('qty' || key, CASE WHEN unit_eur < 130 THEN 4 ELSE 1 END)
FROM work_orders, parts, concat(wo_id, '/', part_no) AS key
WHERE cls_dt IS NOT NULL AND wo_typ <> 'INS'
  AND roll(key, 100) < CASE WHEN wo_typ = 'PM' THEN CASE WHEN unit_eur < 130 THEN 22 ELSE 0 END
                            WHEN unit_eur < 1000 THEN 7 ELSE 3 END
ORDER BY wo_id, part_no COLLATE "C";

DROP FUNCTION typed;
DROP FUNCTION roll;
