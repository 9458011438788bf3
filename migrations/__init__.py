"""The store's migrations, in order. One that has landed is never edited."""

from sqlite_utils import Migrations

from runtally.migrations.m001_runs import m001_runs
from runtally.migrations.m002_decisions import m002_decisions
from runtally.migrations.m003_predictions import m003_predictions
from runtally.migrations.m004_baselines import m004_baselines
from runtally.migrations.m005_seals import m005_seals

# "RTLY" in the SQLite header tells a store from any other database.
APPLICATION_ID = 0x52544C59

STEPS = (m001_runs, m002_decisions, m003_predictions, m004_baselines, m005_seals)

migrations = Migrations("runtally")
for migration in STEPS:
    migrations()(migration)
