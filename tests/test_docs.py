"""The manual's examples work, its links and names lead somewhere, and its reference is complete.

Python examples, `gymleague` commands and the scripts in agents/ are run, with short budgets. Lines
that install, start Ray, or run the tests or a benchmark are not: only what they name of ours is
checked. Ray's own commands, and those that make a virtual environment, are not checked at all.
"""

import re
import runpy
import shlex
import shutil
import sys
import tomllib
import types
from pathlib import Path

import pytest
import typer.main
import uvicorn
from fastapi.testclient import TestClient

import gymleague
from docs import write_settings
from gymleague.algorithms.registry import BUILT_IN, find_algorithm
from gymleague.cli.app import app
from gymleague.training.setup.config import Config
from gymleague.training.setup.config_input import ALGORITHM_KEY, read_config, setting_fields

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "agents/README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
EXTRAS = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
SHORTER = {r"--time \S+": "--moves 500", r"--games \d+": "--games 4", r"--steps \d+": "--steps 1"}
MODELS = [Config, *(find_algorithm(name).Config for name in BUILT_IN)]
SETTINGS = {ALGORITHM_KEY, *(key for model in MODELS for key, _ in setting_fields(model))}


def each_page(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


def text_of(page):
    return page.read_text(encoding="utf-8")


def prose_of(page):
    return BLOCK.sub("", text_of(page))


def quoted_in(page):
    return re.findall(r"`([^`]+)`", prose_of(page))


def anchors_of(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def commands_of(script):
    for pattern, short in SHORTER.items():
        script = re.sub(pattern, short, script)
    commands = (shlex.split(line, comments=True) for line in re.split(r"&&|\n", script))
    return list(filter(None, commands))


def require_script(script, arguments):
    path = ROOT / script
    source = text_of(path / "__main__.py" if path.is_dir() else path)
    assert [flag for flag in arguments if flag[:2] == "--" and f'"{flag}"' not in source] == []


@pytest.fixture
def shell(cli, monkeypatch):
    """Run one command of an example, or check what can be checked of it."""

    def serve_once(server, sockets):
        assert TestClient(server.config.app, "http://127.0.0.1").get("/").status_code == 200

    monkeypatch.setattr(uvicorn.Server, "run", serve_once)

    def run(words):
        match words:
            case ["gymleague", command, *arguments] if "--ray" in arguments:
                typer.main.get_command(app).commands[command].make_context(command, arguments)
            case ["gymleague", command, *arguments]:
                # As a shell would, where a pattern matches files.
                matched = [
                    sorted(Path().glob(word)) if "*" in word else [word] for word in arguments
                ]
                arguments = [word for words in matched for word in words]
                status, _, errors = cli(command, *arguments, *["--port", 0] * (command == "play"))
                assert status == 0, f"{shlex.join(words)}\n{errors}"
            case ["python", script, *arguments] if script.startswith("agents/"):
                monkeypatch.setattr(sys, "argv", [script, *arguments])
                runpy.run_path(script, run_name="__main__")
            case ["python", script, *arguments]:
                require_script(script, arguments)
            case ["pip", "install", *_, project]:
                assert project[0] == "."
                assert set(re.findall(r"\w+", project)) <= set(EXTRAS)
            case ["pytest", *arguments]:
                assert all((ROOT / word).exists() for word in arguments if "/" in word)
            case ["python3", "-m", "venv", _] | [".", ".venv/bin/activate"] | ["ray", *_]:
                pass
            case _:
                pytest.fail(f"no way to check the example {shlex.join(words)}")

    return run


@each_page([page for page in PAGES if BLOCK.search(text_of(page))])
def test_examples_work(page, shell, tmp_path, monkeypatch):
    for folder in ("envs", "agents"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    script = types.ModuleType("example")
    monkeypatch.setitem(sys.modules, "example", script)
    for language, code in BLOCK.findall(text_of(page)):
        if language == "python":
            exec(compile(code, page.name, "exec"), vars(script))
        elif language == "toml":  # Its first line is a comment with the file's name.
            Path(name := code.split()[1]).write_text(code)
            read_config(name, {})
        elif language == "csv":
            Path(code.split()[1]).write_text(code)
        elif language == "sh":
            for words in commands_of(code):
                shell(words)
        else:
            assert language == "text", "an example in this language would go untested"


@each_page(PAGES)
def test_links_lead_to_a_file_and_a_heading(page):
    broken = []
    for link in re.findall(r'(?:\]\(|src=")(?!http)([^)"]+)', prose_of(page)):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(link)
    assert broken == []


@each_page(PAGES)
def test_quoted_paths_scripts_and_settings_exist(page):
    sections = "|".join({key.partition(".")[0] for key in SETTINGS})
    folders = "|".join(path.name for path in (ROOT / "gymleague").iterdir() if path.is_dir())
    for quoted in quoted_in(page):
        if found := re.match(rf"({folders})/[\w/.]*", quoted):
            assert (ROOT / "gymleague" / found[0]).exists(), quoted
        elif found := re.match(r"(agents|benchmarks|docs|envs|tests)/[\w/.]*", quoted):
            assert (ROOT / found[0]).exists(), quoted
        elif quoted.startswith("python benchmarks/"):
            require_script(quoted.split()[1], quoted.split()[2:])
        elif found := re.fullmatch(rf"(?:--set )?(({sections})\.[a-z_]+)(=.*)?", quoted):
            assert found[1] in SETTINGS or found[1] == "league.safetensors", quoted


def test_the_architecture_names_only_classes_and_functions_that_exist():
    source = "\n".join(map(text_of, (ROOT / "gymleague").rglob("*.py")))
    classes = re.findall(r"^class (\w+)(.*\n(?:(?: .*)?\n)*)", source, re.MULTILINE)
    names = set(re.findall(r"^ *(?:class |def )?(\w+)(?:[(:]| =)", source, re.MULTILINE))
    names |= {f"{name}.{one}" for name, body in classes for one in re.findall(r"def (\w+)", body)}
    quoted = quoted_in(ROOT / "docs/architecture.md")
    named = {name for name in quoted if re.fullmatch(r"\w+|[A-Z]\w+\.\w+", name)}
    assert "PlayLoop.decide" in named
    assert named - names == {"forbidden_modules"}  # A key of pyproject.toml.


def test_the_readme_links_to_every_page():
    readme = text_of(ROOT / "README.md")
    assert [p.name for p in (ROOT / "docs").glob("*.md") if f"(docs/{p.name})" not in readme] == []


@pytest.mark.parametrize("config", sorted((ROOT / "envs").glob("*.toml")), ids=lambda p: p.name)
def test_example_configs_are_valid_and_set_something(config):
    assert any(c.model_fields_set for c in read_config(config, {}).candidates.values())


def test_the_settings_page_has_every_setting_of_every_built_in_algorithm():
    page, advice = text_of(write_settings.PAGE), "run python docs/write_settings.py"
    assert set(re.findall(r"^\| `(.*?)`", page, re.MULTILINE)) == SETTINGS, advice
    assert page == write_settings.page(), advice


def test_the_reference_has_every_public_name_command_and_extra(cli):
    page = text_of(ROOT / "docs/reference.md")
    names = [*gymleague.__all__, *EXTRAS]
    assert [name for name in names if not re.search(rf"`{name}\b", page)] == []
    assert all(getattr(gymleague, name).__doc__ for name in gymleague.__all__)
    for command in (entry.callback.__name__ for entry in app.registered_commands):
        assert f"`{command}" in page
        assert f"Example: gymleague {command}" in cli(command, "--help")[1]
