from callfence.facts.file_categories import FileCategory
from callfence.storage.resources import load_resource


def test_categories_are_the_keys_of_the_resource():
    assert set(FileCategory) == set(load_resource("files"))
