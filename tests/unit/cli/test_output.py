from teamrun.cli.output import paint, table


def test_no_color_leaves_only_the_weight(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    assert paint("Failed", "red bold") == paint("Failed", "bold")
    monkeypatch.delenv("NO_COLOR")
    assert paint("Failed", "red bold") != paint("Failed", "bold")


def test_wide_characters_keep_a_table_in_line(capsys):
    table(["TEAM", "RUNS"], [["日本語", 1], ["cafe\u0301", 2]])
    assert capsys.readouterr().out.splitlines() == ["TEAM    RUNS", "日本語  1", "cafe\u0301    2"]
