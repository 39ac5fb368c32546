"""The last check of each dataset. It is filed by content, so it never outlives a change."""

from birdplay.grading.findings import CheckReport
from birdplay.store.file import StoreFile
from birdplay.tasks.dataset import Dataset


def save_check(store: StoreFile, dataset: Dataset, report: CheckReport) -> None:
    store.write("REPLACE INTO checks VALUES (?, ?)", _key(dataset), report.model_dump_json())


def load_check(store: StoreFile, dataset: Dataset) -> CheckReport | None:
    body = store.value("SELECT body FROM checks WHERE dataset = ?", _key(dataset))
    return CheckReport.model_validate_json(body) if body else None


def _key(dataset: Dataset) -> str:
    return f"{dataset.name}/{dataset.digest}/{dataset.trust_tests}"
