from configparser import ConfigParser
from zipfile import ZipFile

from plugin_zip import PUBLISHER, build_zip


def test_the_zip_takes_its_publisher_from_variables(tmp_path):
    publisher = {key: f"my%20{key}" for key in PUBLISHER}
    metadata = ConfigParser()
    with ZipFile(build_zip(tmp_path / "a.zip", **publisher)) as archive:
        metadata.read_string(archive.read("linewright/metadata.txt").decode())
        assert not [name for name in archive.namelist() if b"from xml" in archive.read(name)]
    assert publisher.items() <= dict(metadata["general"]).items()
