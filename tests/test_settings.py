from birdplay.settings import load_settings


def test_a_variable_is_read_in_any_letter_case(monkeypatch, tmp_path):
    monkeypatch.setenv("BIRDPLAY_HOME", "")
    monkeypatch.setenv("birdplay_home", str(tmp_path))
    monkeypatch.setenv("BIRDPLAY_SQL_TIMEOUT", "7")
    monkeypatch.setenv("Birdplay_Sql_Timeout", "8")
    settings = load_settings()
    assert (settings.home, settings.sql_timeout) == (tmp_path.resolve(), 7)
    assert load_settings(sql_timeout=9).sql_timeout == 9
