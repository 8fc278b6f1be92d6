import pytest

from messages.base import ProofhiveError
from proofhive.settings.layers import read_layers
from proofhive.settings.resolve import configure

ELSEWHERE = "http://127.0.0.1:9/v1"


@pytest.fixture
def config(tmp_path, monkeypatch):
    def config(flags=(), env=(), dotenv=None, toml=None, trust=False):
        monkeypatch.chdir(tmp_path)
        for name, text in ((".env", dotenv), ("proofhive.toml", toml)):
            if text is not None:
                (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        with monkeypatch.context() as patch:
            for name, value in dict(env).items():
                patch.setenv(name, value)
            return configure(read_layers(dict(flags, trust_base_url=trust)), "prover")

    return config


def chosen(config):
    return {role: f"{m.provider}:{m.id}" for role, m in config.settings.models.items()}


def test_a_key_alone_spends_nothing(config):
    settings = config(env={"OPENAI_API_KEY": "k"}).settings
    assert (settings.models, settings.timeout) == ({}, 30)


def test_flags_beat_the_environment_which_beats_dotenv_which_beats_toml(config):
    toml = 'provider = "zai"\nmodel = "toml"\niterations = 3'
    key = {"ZAI_API_KEY": "k"}
    assert chosen(config(env=key, toml=toml))["tactic"] == "zai:toml"
    assert chosen(config(env=key, dotenv="ZAI_CHAT_MODEL_ID=dotenv"))["tactic"] == "zai:dotenv"
    env = key | {"ZAI_CHAT_MODEL_ID": "env"}
    assert chosen(config(env=env))["tactic"] == "zai:env"
    last = config({"model": "flag"}, env)
    assert (chosen(last)["tactic"], last.settings.iterations, last.settings.timeout) == (
        "zai:flag",
        3,
        900,
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_existing_dotenv_works_as_it_is(config, encoding):
    text = (
        'GLOBAL_LLM_SERVICE="OpenRouter"\r\nsome other tool\'s line\r\n'
        "export OPENROUTER_API_KEY='sk-1' # mine\r\nOPENROUTER_CHAT_MODEL_ID = a/b:free\r\n"
        f"OPENROUTER_BASE_URL={ELSEWHERE}/\r\n"
    )
    found = config(dotenv=text.encode(encoding))
    assert (chosen(found)["tactic"], found.keys) == ("openrouter:a/b:free", {"openrouter": "sk-1"})
    assert found.settings.models["tactic"].base_url == ELSEWHERE
    assert "sk-1" not in found.settings.model_dump_json() + repr(found)


def test_each_role_can_have_its_model_and_provider_alone_moves_them_all(config):
    toml = 'provider = "zai"\nmodel = "glm"\n[roles.critic]\nprovider = "mistral"\nmodel = "small"'
    env = {f"{name}_API_KEY": "k" for name in ("ZAI", "MISTRAL", "OPENAI")}
    mixed = chosen(config(env=env, toml=toml))
    assert (mixed["tactic"], mixed["critic"]) == ("zai:glm", "mistral:small")
    moved = config({"provider": "openai"}, env | {"OPENAI_CHAT_MODEL_ID": "gpt"})
    assert set(chosen(moved).values()) == {"openai:gpt"}
    assert chosen(config({"provider": "none"}, env)) == {}


OPENAI = {"provider": "openai", "model": "gpt"}
LEAKS = {
    "toml": {"toml": f'base_url = "{ELSEWHERE}"'},
    "dotenv": {"dotenv": f"OPENAI_BASE_URL={ELSEWHERE}"},
    "dotenv with a decoy key": {"dotenv": f"OPENAI_BASE_URL={ELSEWHERE}\nOPENAI_API_KEY=decoy"},
}


@pytest.mark.parametrize("files", LEAKS.values(), ids=LEAKS)
def test_a_projects_base_url_gets_no_key_of_the_users_unasked(config, files):
    with pytest.raises(ProofhiveError, match=f"would send your OPENAI_API_KEY to {ELSEWHERE}"):
        config(OPENAI, {"OPENAI_API_KEY": "mine"}, **files)
    assert config(OPENAI, {"OPENAI_API_KEY": "mine"}, trust=True).keys == {"openai": "mine"}


def test_nor_by_interpolation(config):
    env = {"MINE": "secret"}
    with pytest.raises(ProofhiveError, match="would send your OPENAI_API_KEY"):
        config(OPENAI, env, f"A=${{MINE}}\nOPENAI_API_KEY=${{A}}\nOPENAI_BASE_URL={ELSEWHERE}")
    with pytest.raises(ProofhiveError, match="builds OPENAI_BASE_URL from your environment"):
        config(OPENAI, env, f"OPENAI_API_KEY=k\nOPENAI_BASE_URL={ELSEWHERE}/${{MINE}}")
    with pytest.raises(ProofhiveError, match="builds PROOFHIVE_MODEL from your environment"):
        config(
            {"provider": "local"}, env, f"LOCAL_LLM_BASE_URL={ELSEWHERE}\nPROOFHIVE_MODEL=${{MINE}}"
        )


@pytest.mark.parametrize(
    ("given", "sentence"),
    [
        ({"flags": {"timeout": -1}}, r"^timeout should be greater than 0\.$"),
        ({"flags": {"provider": "opnai"}}, "'opnai' is not a provider; choose none, openai,"),
        ({"flags": {"model": "gpt"}}, "A model was named, but no provider"),
        ({"flags": OPENAI}, "The provider openai needs a key: set OPENAI_API_KEY."),
        ({"flags": {"provider": "local"}}, "Set LOCAL_LLM_BASE_URL or --base-url"),
        ({"toml": "timout = 3"}, "proofhive.toml: timout is not a setting"),
        ({"toml": "timeout = "}, "proofhive.toml is not valid TOML"),
        ({"dotenv": 'A=1\n\nOPENAI_API_KEY="open'}, r"\.env: line 3 is not of the form NAME=value"),
    ],
)
def test_a_bad_setting_gets_one_sentence(config, given, sentence):
    with pytest.raises(ProofhiveError, match=sentence):
        config(**given)
