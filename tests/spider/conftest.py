import pytest

from tests.spider.zoo import write_spider


@pytest.fixture(scope="session")
def add_spider(workspace, tmp_path_factory):
    """Import a question for each gold, on the database `zoo`, and give the dataset's name."""

    def add(*golds, **options):
        folder = write_spider(tmp_path_factory.mktemp("spider"), *golds, **options)
        return workspace.import_dataset(folder, folder.name).dataset

    return add
