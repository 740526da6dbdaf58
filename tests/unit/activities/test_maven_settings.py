from pathlib import Path
from xml.etree import ElementTree as ET

from teamrun.activities.sandbox.caches import Caches
from teamrun.activities.sandbox.maven import through_the_proxy
from tests.support import repositories

SETTINGS = """<settings xmlns="http://maven.apache.org/SETTINGS/1.0.0">
  <proxies><proxy><host>office.example</host></proxy></proxies>
  <servers><server><id>ours</id><privateKey>${user.home}/key</privateKey></server></servers>
</settings>"""


def test_maven_keeps_the_users_settings_and_gets_the_sandboxs_proxy(tmp_path):
    repositories.write(tmp_path, {".m2/settings.xml": SETTINGS})
    caches = Caches(tmp_path / "project", {"HOME": str(tmp_path)})
    options = through_the_proxy(caches, tmp_path, {"MAVEN_OPTS": "-Xmx1g"})["MAVEN_OPTS"]

    settings = ET.parse(Path(options.removeprefix("-Xmx1g -Duser.home="), ".m2/settings.xml"))
    assert settings.findtext("servers/server/privateKey") == f"{tmp_path}/key"
    assert [host.text for host in settings.iterfind("proxies/proxy/host")] == ["localhost", "localhost"]
    assert (tmp_path / ".m2/settings.xml").read_text() == SETTINGS
