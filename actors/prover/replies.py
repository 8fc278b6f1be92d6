"""Takes proofs out of a model's text, and never its statements or imports. Pure.

Nothing here is trusted: whatever comes out is only a candidate for the hole as it stands.
"""

import re
import textwrap
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from actors.llm.markdown import code_blocks, without_reasoning
from messages.tactics import NAME, indent

MAX_CANDIDATES = 4
MAX_LENGTH = 100_000
LANGUAGES = ("lean", "lean4", "tactics", "tactic")
TOKEN = re.compile(r'"(?:\\.|[^"\\\n])*"|\'"\'|«[^»\n]*»|--[^\n]*|/-|-/')
MODIFIERS = r"(?:@\[[^\]]*\]\s*|(?:private|protected|public|noncomputable|nonrec|local|scoped)\s+)*"
COMMAND = re.compile(
    rf"(?m)^(?:{MODIFIERS}(?:theorem|lemma|example|def|abbrev|instance|axiom|structure|inductive"
    r"|class|opaque|macro|macro_rules|syntax|notation|elab|infix[lr]?|import|namespace|section|end"
    r"|variable|universe|include|attribute|module)(?![\w.'])|#\w+"
    r"|(?:open|set_option)\b(?![^\n]*\bin\b))"
)
THEOREM = re.compile(rf"{MODIFIERS}(?:(?:theorem|lemma)\s+({NAME.pattern})|example)")
# Inside a tactic block, `maxHeartbeats` changes nothing.
SCOPE = re.compile(r"(?m)^((?:open|set_option(?! maxHeartbeats)) .*?)(?: in)?$")
TERM = re.compile(r"[⟨(@]|fun\b|λ|[A-Z]|\w+\.\w")


@dataclass(frozen=True)
class Theorem:
    name: str
    text: str
    """From its binders on."""


def without_comments(code: str) -> str:
    kept, depth, at = [], 0, 0
    while token := (re.compile("/-|-/") if depth else TOKEN).search(code, at):
        if not depth:
            comment = token[0].startswith(("--", "/-"))
            kept.append(code[at : token.start() if comment else token.end()])
        depth = max(0, depth + (token[0] == "/-") - (token[0] == "-/"))
        at = token.end()
    lines = ("".join(kept) + ("" if depth else code[at:])).split("\n")
    return "\n".join(line.rstrip() for line in lines if line.strip())


def _blocks(reply: str) -> list[str]:
    """The last comes first, since models correct themselves. Reasoning is a last resort."""
    answer = without_reasoning(reply)
    for text in (answer, reply):
        if found := code_blocks(text, LANGUAGES):
            return found[::-1]
        if answer.strip() and "<think>" not in answer:
            return [answer.strip("\n").strip("`")]
    return []


def _block(text: str) -> str:
    """A tactic block from the text after `by`, whose first tactic may be on the same line."""
    first, _, rest = text.partition("\n")
    first, rest = first.strip(), textwrap.dedent(rest)
    goes_on = re.search(r"(\b(with|by|calc)|=>|[,⟨(\[]|<;>|:=)$|^(calc|·)", first)
    if first and rest and (goes_on or rest.startswith(("|", "<;>"))):
        rest = textwrap.indent(rest, "  ")
    return f"{first}\n{rest}".strip("\n")


def _tactics(body: str) -> str:
    """The tactics for what follows `:=`."""
    if found := re.match(r"\s*by\b", body):
        return _block(body[found.end() :])
    first, _, rest = body.strip().partition("\n")
    return f"exact {first}\n{textwrap.indent(textwrap.dedent(rest), '  ')}".rstrip()


def _split(text: str) -> tuple[str, str] | None:
    """A declaration's statement and its body. A `let` in the statement has a `:=` of its own."""
    depth = lets = 0
    for token in re.finditer(r"[(\[{⟨⦃]|[)\]}⟩⦄]|:=|\b(?:let|have|letI|haveI)\b", text):
        depth += (token[0] in "([{⟨⦃") - (token[0] in ")]}⟩⦄")
        if depth == 0 and token[0] == ":=" and not lets:
            return text[: token.start()].rstrip(), text[token.end() :]
        if depth == 0 and token[0][0] in ":lh":
            lets += -1 if token[0] == ":=" else 1
    return None


def _filling(theorem: Theorem, before: str) -> str | None:
    """What stands at the hole, if the model copied the declaration up to there."""
    ours = THEOREM.search(before := without_comments(before))
    wanted = "".join(before[ours.end() :].split()) if ours else ""
    letters = [found.end() for found in re.finditer(r"\S", theorem.text)]
    if not wanted or not "".join(theorem.text.split()).startswith(wanted):
        return None
    if len(letters) == len(wanted):
        return None
    start = letters[len(wanted)] - 1
    line_start = theorem.text.rfind("\n", 0, start) + 1
    lead = theorem.text[line_start:start]
    first, *rest = theorem.text[start:].split("\n")
    margin = len(lead) - len(lead.lstrip(" ·")) + bool(lead.strip(" ·"))
    inside = []
    for line in rest:
        if len(line) - len(line.lstrip()) < margin:
            break
        inside.append(line)
    if lead.strip(" ·"):
        return _block("\n".join([first, *inside]))
    return "\n".join([first, *(line[margin:] for line in inside)])


def _helpers(earlier: list[Theorem], proof: str, known: Collection[str]) -> list[str]:
    """The new lemmas that a proof uses, directly or not, as `have`s."""
    haves: list[str] = []
    renamed = {}
    for helper in reversed(earlier):
        parts = _split(helper.text)
        cited = re.search(
            rf"(?<![\w.']){re.escape(helper.name)}(?![\w'])", "\n".join([proof, *haves])
        )
        if parts and helper.name and helper.name not in known and cited:
            renamed[helper.name] = helper.name.replace(".", "_")
            statement = parts[0].replace("\n", "\n  ")
            haves.append(f"have {helper.name}{statement} := by\n{indent(_tactics(parts[1]), '  ')}")
    return [NAME.sub(lambda m: renamed.get(m[0], m[0]), text) for text in (*haves[::-1], proof)]


def _from_code(code: str, declaration: str, before: str, known: Collection[str]) -> Iterator[str]:
    code = textwrap.dedent(without_comments(code.expandtabs(2)))
    starts = [found.start() for found in COMMAND.finditer(code)]
    commands = [code[a:b].rstrip() for a, b in zip([0, *starts], [*starts, len(code)], strict=True)]
    theorems = [
        Theorem(found[1] or "", re.sub(r"\n(open|set_option)\b.*\bin$", "", text[found.end() :]))
        for text in commands
        if (found := THEOREM.match(text))
    ]
    if not theorems:
        # Tactics can follow the imports, with no declaration between.
        loose = commands[0] or commands[-1].partition("\n")[2]
        loose = textwrap.dedent(loose).removeprefix(":=").strip()
        if re.match(r"by\b", loose) or TERM.match(loose):
            yield _tactics(loose)
        if not re.match(r"by\b|⟨|fun\b", loose):
            yield loose
        return
    short = declaration.rpartition(".")[2]
    named = [at for at, each in enumerate(theorems) if each.name.rpartition(".")[2] == short]
    at = named[-1] if named else len(theorems) - 1
    parts, filling = _split(theorems[at].text), _filling(theorems[at], before)
    nested = not re.fullmatch(r"\s*(by)?\s*", (_split(before) or ("", "x"))[1])
    if filling and nested:
        proof = filling if re.search(r"(\bby|·|=>|\n|;)\s*$", before) else _tactics(filling)
    elif parts:
        proof = _tactics(parts[1])
    else:
        return
    yield "\n".join(_helpers(theorems[:at], proof, known))


def scoped(reply: str, proofs: Sequence[str]) -> list[str]:
    """The proofs again, under the `open`s and then the options too that stood above them.

    These are tried after the bare proofs, since a model often opens what the file does not have.
    """
    code = without_comments("\n".join(_blocks(reply[-MAX_LENGTH:].replace("\r\n", "\n"))[:1]))
    found = [f"{line} in" for line in dict.fromkeys(SCOPE.findall(code))]
    opens = [line for line in found if line.startswith("open")]
    scopes = dict.fromkeys("\n".join(lines) for lines in (opens, found) if lines)
    return [f"{scope}\n{proof}" for proof in proofs[:1] for scope in scopes]


def candidates(
    reply: str, declaration: str, before: str = "", known: Collection[str] = ()
) -> list[str]:
    """`before` is the declaration's text up to the hole. `known` names the file's theorems."""
    text = reply[-MAX_LENGTH:].replace("\r\n", "\n")
    found = (
        each for code in _blocks(text) for each in _from_code(code, declaration, before, known)
    )
    usable = (
        proof for proof in found if proof.strip() not in ("", "sorry", "exact sorry", "exact")
    )
    return list(dict.fromkeys(usable))[:MAX_CANDIDATES]
