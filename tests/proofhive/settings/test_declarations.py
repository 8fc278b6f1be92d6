import argparse
import json

import pytest

from messages.settings import Group, ProjectRule
from proofhive.cli.flags import add_setting_flags, given_options
from proofhive.settings.options import SharedOptions, checked, declarations
from proofhive.settings.resolve import without_models
from scripts.generate_settings import generated

SAMPLES = {"routing": "phase", "backend": "portable", "reasoning": "low", "temperature": "1"}
SAMPLES |= {"sketch_depth": "3", "samples": "3", "code_output_mb": "3"}
SAMPLES |= {"without": "omega", "log_level": "debug"}


def test_the_clients_arguments_and_the_docs_are_up_to_date():
    for path, text in generated().items():
        assert path.read_text() == text, "run scripts/generate_settings.py"


@pytest.mark.parametrize(
    "declared",
    [each for each in declarations(SharedOptions) if each.flag and not each.is_table],
    ids=lambda each: each.name,
)
def test_a_flag_a_variable_and_a_file_key_give_the_same_value(declared, tmp_path, monkeypatch):
    def value(given):
        return getattr(without_models(given)[1], declared.name)

    monkeypatch.chdir(tmp_path)
    default, parser = declared.field.default, argparse.ArgumentParser()
    add_setting_flags(parser, *Group)
    is_switch = isinstance(default, bool)
    text = str(not default).lower() if is_switch else SAMPLES.get(declared.name, "777")
    text = str(tmp_path) if declared.name == "prompts" else text
    flags = parser.parse_args([declared.flag] if is_switch else [declared.flag, text])
    by_flag = value(given_options(flags))
    with monkeypatch.context() as patch:
        patch.setenv(f"PROOFHIVE_{declared.name.upper()}", text)
        by_variable = value({})
    written = json.dumps(by_flag)
    (tmp_path / "proofhive.toml").write_text(f"{declared.name} = {written}")
    assert by_flag == by_variable == value({}) != default


@pytest.mark.parametrize("name", ["routing", "backend", "reasoning"])
def test_a_choice_may_be_in_any_letter_case(name):
    assert checked({name: SAMPLES[name].title()}) == {name: SAMPLES[name]}


def test_verify_obeys_the_file_as_the_client_does(cold):
    cold.write("A.lean", "theorem t (a b : Nat) : a + b = b + a := sorry\n")
    cold.write("B.lean", "theorem t (a b : Nat) : a + b = b + a := Nat.add_comm a b\n")
    cold.write("proofhive.toml", 'ban = ["Nat.add_comm"]')
    run = cold("verify", "A.lean", "B.lean")
    assert (run.returncode, "Nat.add_comm" in run.stdout) == (1, True)
    bad = cold("prove", "A.lean", "--timeout", "-1")
    assert (bad.returncode, bad.stderr) == (2, "--timeout should be greater than 0.\n")


@pytest.mark.parametrize(
    "text", ['[[rules]]\ntactic = "t"', '[rules]\ntactic = "t"', 'rules = ["t"]', 'rules = "t"']
)
def test_a_projects_rule_may_be_written_in_any_of_these_ways(text, tmp_path):
    (tmp_path / "proofhive.toml").write_text(text)
    assert without_models({}, tmp_path)[0].rules == (ProjectRule(tactic="t"),)
