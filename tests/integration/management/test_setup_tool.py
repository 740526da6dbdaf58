"""A project's first check, through `teamrun mcp`."""


def test_it_saves_only_a_first_check_that_passes(tools):
    file = tools.project / ".teamrun/settings.toml"
    assert "No test command" in tools("project_set_up")["notes"][0]
    failed = tools("project_set_up", check="echo it broke; false")
    assert (failed["savedIn"], failed["tried"][0]["tail"].strip()) == (None, "it broke")

    (tools.project / "Makefile").write_text("test:\n\tgrep one app.txt\n")
    assert tools("project_set_up")["savedIn"] == str(file)
    assert tools("project_set_up", check="true")["savedIn"] is None
    assert file.read_text() == 'check = "make test"\n'
