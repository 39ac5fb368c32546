"""Tell BIRD-Interact's own databases, and the demo's, from those that people bring.

The files carry no such mark, and a name such as `museum` could be anybody's. So a database is
known by its name together with two of its tables.
"""

import re

OFFICIAL_TIME_ZONE = "Asia/Hong_Kong"
"""The zone of the official harness's PostgreSQL container."""

_OFFICIAL = {
    # Lite.
    "alien": "signalprobabilities telescopes",
    "archeology": "scanpointcloud scanmesh",
    "credit": "core_record expenses_and_assets",
    "cross_db": "dataflow vendormanagement",
    "crypto": "orderexecutions riskandmargin",
    "cybermarket": "riskanalysis securitymonitoring",
    "disaster": "disasterevents environmentandhealth",
    "fake": "account moderationaction",
    "gaming": "testsessions deviceidentity",
    "insider": "compliancecase enforcementactions",
    "mental": "assessmentbasics clinicians",
    "museum": "artifactscore exhibitionhalls",
    "news": "systemperformance interactionmetrics",
    "polar": "powerbattery engineandfluids",
    "robot": "robot_record joint_performance",
    "solar": "electrical inverter",
    "vaccine": "transportinfo vaccinedetails",
    "virtual": "virtualidols membershipandspending",
    # Full.
    "archeology_scan": "pointcloud qualitycontrol",
    "cold_chain_pharma_compliance": "productbatches monitoringdevices",
    "cross_border": "dataflow vendormanagement",
    "crypto_exchange": "orderexecutions riskandmargin",
    "cybermarket_pattern": "vendor_markets risk_analytics",
    "disaster_relief": "disasterevents distributionhubs",
    "exchange_traded_funds": "bond_ratings sector_allocations",
    "fake_account": "security_sessions behavioral_scores",
    "households": "service_types transportation_assets",
    "hulushows": "rollups promo_info",
    "insider_trading": "trade_records manipulation_signals",
    "labor_certification_applications": "employer_poc prevailing_wage",
    "mental_health": "assessmentbasics clinicians",
    "museum_artifact": "artifactscore exhibitionhalls",
    "organ_transplant": "hla_info transplant_matching",
    "planets_data": "instruments_surveys orbital_characteristics",
    "polar_equipment": "powerbattery engineandfluids",
    "reverse_logistics": "quality_assessment return_processing",
    "robot_fault_prediction": "robot_record joint_performance",
    "solar_panel": "panel_models plant_record",
    "sports_events": "constructor_results sprint_results",
    "virtual_idol": "virtualidols membershipandspending",
}
_DEMO = {
    "cafe": "menu_items order_lines",
    "vetclinic": "lab_results vaccinations",
    "windfarm": "prod_readings wo_parts",
}


def has_official_name(name: str) -> bool:
    return name.lower() in _OFFICIAL


def is_official(name: str, schema_text: str) -> bool:
    return _is_among(_OFFICIAL, name, schema_text)


def is_demo(name: str, schema_text: str) -> bool:
    return _is_among(_DEMO, name, schema_text)


def _is_among(known: dict[str, str], name: str, schema_text: str) -> bool:
    tables = known.get(name.lower(), "").split()
    return bool(tables) and all(re.search(rf"\b{each}\b", schema_text, re.I) for each in tables)
