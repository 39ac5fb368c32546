"""Every setting and limit. `docs/settings.md` describes them, and a test keeps it complete."""

import os
from pathlib import Path
from typing import Any

import platformdirs
from pydantic import BaseModel, Field, SecretStr, ValidationError, field_validator

from birdplay.errors import InputError

_MIB = 1024 * 1024

MAX_SQL_CHARACTERS = 100_000
MAX_QUESTION_CHARACTERS = 4_000
MAX_PATIENCE = 100
MAX_SECONDS = 86_400
MAX_QUERY_ROWS = 10_000
MAX_GRID_ROWS = 1_000
MAX_GRID_BYTES = 4 * _MIB
MAX_GRADED_ROWS = 100_000
MAX_EX_ROWS = 1_000_000
MAX_RESULT_BYTES = 64 * _MIB
MAX_TEXT_FILE_BYTES = 256 * _MIB
MAX_DUMP_BYTES = 2048 * _MIB
MAX_SCRIPT_GROWTH = 10
MAX_SCRIPT_SECONDS = 5  # For each MiB of it.
MAX_ARCHIVE_BYTES = 16_384 * _MIB
MAX_ARCHIVE_FILES = 100_000
MAX_UNQUESTIONED_BYTES = 512 * _MIB
MAX_PACKING_RATIO = 200
MAX_TABLE_BYTES = 4096 * _MIB
MAX_TABLES = 200
MAX_COLUMNS = 1_000
MAX_ROW_BYTES = 2 * _MIB
MAX_WORKBOOK_BYTES = 1024 * _MIB
MAX_SHEET_CELLS = 20_000_000
MAX_PROCESS_BYTES = 1024 * _MIB
MAX_TEMP_FILE_BYTES = 2048 * _MIB
MAX_DISK_MIB = 1_000_000
MIN_FREE_BYTES = 1024 * _MIB
SMALL_COPY_BYTES = 32 * _MIB
MAX_IDLE_SNAPSHOTS = 48
MAX_REPLY_TOKENS = 131_072
MAX_MODEL_TURNS = 60
MAX_ENV_CHARACTERS = 1_000_000
MAX_RATE_LIMIT_SECONDS = 300
MAX_PAIRED_ROWS = 30_000
MAX_EMBEDDED_ROWS = 5_000
MAX_EMBEDDED_CHARACTERS = 2_000
MAX_WORKERS = 32
MAX_CLUSTER_WORKERS = 512
MAX_TRIALS = 256
MAX_TRAINING_STEPS = 10_000_000
MAX_BATCH = 4_096
MAX_INPUT_TOKENS = 1_024
MAX_TARGET_TOKENS = 512
MAX_VALIDATION_TASKS = 200
MAX_TIMING_REPEATS = 1_000
MAX_LISTED_SESSIONS = 500
MAX_TRIED_READINGS = 256
MAX_WITNESS_TRIES = 300
MAX_WITNESS_SECONDS = 20
MAX_WITNESS_ROWS = 100
MAX_PROBE_SECONDS = 15
MAX_COMPARED_VALUES = 50_000
MAX_ROLLOUTS = 500
MAX_SEARCH_CALLS = 50_000
MAX_CALLS_AT_ONCE = 512
MAX_SAMPLES = 16
MAX_HINTS_ON_A_PATH = 8
MAX_INDEXED_VALUES = 1_000_000
MAX_INDEXED_CHARACTERS = 200
MAX_LABELS = 100
MAX_READINGS = 10
MAX_CHECKS = 60
MAX_WRITTEN_ANSWERS = 200
MAX_JSON_FIELDS = 300
MAX_NAME_CHARACTERS = 60
MAX_ZIPPED_BYTES = 512 * _MIB
MAX_EXPANSIONS = 20_000
MAX_SEED_EXPANSIONS = 999
MAX_COMBINATIONS = 63
MAX_EXPANSION_SECONDS = 10
MAX_MUTANT_SECONDS = 10
MAX_GUESTS = 300
MAX_GUEST_CALLS = 100_000
MAX_GUEST_JOBS = 4
MAX_ASSIGNED_TASKS = 100
MAX_ANSWER_FILES = 20_000
MAX_ANSWER_BYTES = 1 * _MIB
MAX_CODE_GUESSES = 10
MAX_HINT_SECONDS = 10
MAX_HINTS = 3
MAX_OPEN_EPISODES = 512
MAX_REQUEST_BYTES = 1 * _MIB
MAX_ACTION_ID_CHARACTERS = 200
MAX_WAIT_SECONDS = 60
MIN_TOKEN_CHARACTERS = 16

DEFAULT_PATIENCE = 3
DEFAULT_WORKERS = 4
DEFAULT_BATCH = 4
DEFAULT_LEARNING_RATE = 1e-3
DEFAULT_TIMING_REPEATS = 100
DEFAULT_ROLLOUTS = 24
DEFAULT_SEARCH_CALLS = 2_000
DEFAULT_CALLS_AT_ONCE = 8
DEFAULT_EXPANSIONS = 1_000
DEFAULT_ISOMORPHIC = 5
DEFAULT_GUEST_CALLS = 50


class Settings(BaseModel, frozen=True, validate_default=True):
    """What a person can set, each by a `BIRDPLAY_` variable of the same name."""

    home: Path = Field(default_factory=lambda: platformdirs.user_data_path("birdplay", False))
    postgres: SecretStr | None = None
    conda_forge: str = "https://conda.anaconda.org/conda-forge"
    sql_timeout: float = Field(default=60, gt=0, le=MAX_SECONDS)
    test_timeout: float = Field(default=60, gt=0, le=MAX_SECONDS)
    load_timeout: float = Field(default=1800, gt=0, le=MAX_SECONDS)
    idle_timeout: float = Field(default=600, gt=0, le=MAX_SECONDS)
    model_timeout: float = Field(default=300, gt=0, le=MAX_SECONDS)
    episode_timeout: float = Field(default=1800, gt=0, le=MAX_SECONDS)
    api_token: SecretStr | None = None
    api_rate: float = Field(default=200, ge=1, allow_inf_nan=False)
    copy_disk_mib: int = Field(default=512, gt=0, le=MAX_DISK_MIB)
    total_disk_mib: int = Field(default=16_384, gt=0, le=MAX_DISK_MIB)

    @field_validator("home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return home.expanduser().resolve()


def load_settings(**overrides: Any) -> Settings:
    """Read the environment, in any letter case. An override that is not None wins over it."""
    # Upper case comes last, so it wins where a variable is set in two spellings.
    variables = {name.upper(): v for name, v in sorted(os.environ.items(), reverse=True) if v}
    given = {name: variables.get(f"BIRDPLAY_{name.upper()}") for name in Settings.model_fields}
    given |= {name: value for name, value in overrides.items() if value is not None}
    try:
        return Settings(**{name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"BIRDPLAY_{str(problem['loc'][0]).upper()}: {problem['msg']}.") from None
