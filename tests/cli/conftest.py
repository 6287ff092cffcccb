import pytest

from tinynn.cli.main import main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run(capsys):
    def run(*arguments):
        status = main(list(map(str, arguments)))
        out, err = capsys.readouterr()
        assert status == 0, err
        return out, err

    return run


@pytest.fixture
def refusal(capsys):
    def refusal(*arguments):
        assert main(list(map(str, arguments))) in (1, 2)
        (line,) = capsys.readouterr().err.splitlines()
        assert line.startswith("tinynn: error: ")
        return line

    return refusal
