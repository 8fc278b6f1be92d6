"""Takes proofs out of a model's text, and never its statements or imports. Pure.

Nothing here is trusted: whatever comes out is only a candidate for the hole as it stands.
"""

import re
import textwrap
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from actors.llm.markdown import code_blocks, last_block, without_reasoning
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
HELPER = re.compile(rf"{MODIFIERS}(?:(theorem|lemma|def|abbrev)\s+({NAME.pattern})|example)")
FIRST_CASE = re.compile(r"(?m)^\s*\|\s.*=>")
TERMINATION = re.compile(r"(?m)^\s*(termination_by|decreasing_by)\b")
# A local step has no universe parameters of its own, so it takes those of its first use.
ANY_UNIVERSE = re.compile(r"\b(Type|Sort)\*")
NAMED_UNIVERSE = re.compile(r"\b(Type|Sort) [uvw][\d_₀-₉]*(?![\w'])")
# Inside a tactic block, `maxHeartbeats` changes nothing.
SCOPE = re.compile(r"(?m)^((?:open|set_option(?! maxHeartbeats)) .*?)(?: in)?$")
TERM = re.compile(r"[⟨(@]|fun\b|λ|[A-Z]|\w+\.\w")


@dataclass(frozen=True)
class Theorem:
    name: str
    text: str
    """From its binders on."""
    is_definition: bool = False
    is_simp: bool = False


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


def _cites(text: str, name: str) -> bool:
    return bool(re.search(rf"(?<![\w.']){re.escape(name)}(?![\w'])", text))


def _cases(text: str) -> str | None:
    """The equations of a declaration that is given by cases."""
    case, parts = FIRST_CASE.search(text), _split(text)
    is_by_cases = case and not (parts and case.start() >= len(parts[0]))
    return text[case.start() :] if case and is_by_cases else None


def _local(helper: Theorem) -> str | None:
    """A declaration as a step of a proof."""
    text = ANY_UNIVERSE.sub(r"\1 _", re.sub(r"\A\.\{[^}]*\}", "", helper.text))
    parts, is_recursive = _split(text), _cites(text, helper.name) or TERMINATION.search(text)
    if is_recursive or helper.is_definition or _cases(text):
        word = "let rec" if is_recursive else "let" if helper.is_definition else "have"
        return f"{word} {indent(helper.name + text, ' ' * (len(word) + 1)).lstrip()}"
    if not parts:
        return None
    statement = parts[0].replace("\n", "\n  ")
    return f"have {helper.name}{statement} := by\n{indent(_tactics(parts[1]), '  ')}"


def _with_simp_lemma(text: str, name: str) -> str:
    """A local step cannot be tagged, so each `simp` is given it."""
    simp = r"\b(simp|simpa|simp_all|norm_num)(?![\w'!?]| only| *[(+-])"
    listed = re.sub(rf"{simp} *\[", lambda found: f"{found[1]} [{name}, ", text)
    return re.sub(rf"{simp}(?! *\[)", lambda found: f"{found[1]} [{name}]", listed)


def _helpers(earlier: list[Theorem], proof: str, known: Collection[str]) -> list[str]:
    """The new lemmas and definitions that a proof uses, directly or not, as its first steps."""
    steps, renamed = [proof], {}
    for helper in (each for each in reversed(earlier) if each.name and each.name not in known):
        if helper.is_simp and not helper.is_definition:
            steps = [_with_simp_lemma(step, helper.name) for step in steps]
        if _cites("\n".join(steps), helper.name) and (step := _local(helper)):
            renamed[helper.name] = helper.name.replace(".", "_")
            steps.insert(0, step)
    return [NAME.sub(lambda m: renamed.get(m[0], m[0]), text) for text in steps]


def _commands(code: str) -> list[str]:
    code = textwrap.dedent(without_comments(code.expandtabs(2)))
    starts = [found.start() for found in COMMAND.finditer(code)]
    return [code[a:b].rstrip() for a, b in zip([0, *starts], [*starts, len(code)], strict=True)]


def _declarations(commands: Sequence[str]) -> list[Theorem]:
    return [
        Theorem(
            found[2] or "",
            re.sub(r"\n(open|set_option)\b.*\bin$", "", text[found.end() :]),
            found[1] in ("def", "abbrev"),
            bool(re.match(r"@\[[^\]]*\bsimp\b", text)),
        )
        for text in commands
        if (found := HELPER.match(text))
    ]


def _main(theorems: Sequence[Theorem], declaration: str) -> int | None:
    """Which of them is meant for the hole's own."""
    short = declaration.rpartition(".")[2]
    named = [at for at, each in enumerate(theorems) if each.name.rpartition(".")[2] == short]
    proofs = [at for at, each in enumerate(theorems) if not each.is_definition]
    return next(reversed([at for at in named if at in proofs] or proofs), None)


def _from_code(code: str, declaration: str, before: str, known: Collection[str]) -> Iterator[str]:
    commands = _commands(code)
    theorems = _declarations(commands)
    if (at := _main(theorems, declaration)) is None:
        # Tactics can follow the imports, with no declaration between.
        loose = commands[0] or commands[-1].partition("\n")[2]
        loose = textwrap.dedent(loose).removeprefix(":=").strip()
        if re.match(r"by\b", loose) or TERM.match(loose):
            yield _tactics(loose)
        if not re.match(r"by\b|⟨|fun\b", loose):
            yield loose
        return
    parts, filling = _split(theorems[at].text), _filling(theorems[at], before)
    nested = not re.fullmatch(r"\s*(by)?\s*", (_split(before) or ("", "x"))[1])
    if filling and nested:
        proof = filling if re.search(r"(\bby|·|=>|\n|;)\s*$", before) else _tactics(filling)
    elif cases := _cases(theorems[at].text):
        proof = f"exact fun\n{indent(textwrap.dedent(TERMINATION.split(cases)[0]).strip(), '  ')}"
    elif parts:
        proof = _tactics(parts[1])
    else:
        return
    *helpers, proof = _helpers(theorems[:at], proof, known)
    yield "\n".join([*helpers, proof])
    yield "\n".join([*(NAMED_UNIVERSE.sub(r"\1 _", helper) for helper in helpers), proof])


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
    """`before` is the declaration's text up to the hole. `known` names what the hole can cite."""
    text = reply[-MAX_LENGTH:].replace("\r\n", "\n")
    found = (
        each for code in _blocks(text) for each in _from_code(code, declaration, before, known)
    )
    usable = (
        proof for proof in found if proof.strip() not in ("", "sorry", "exact sorry", "exact")
    )
    return list(dict.fromkeys(usable))[:MAX_CANDIDATES]


def alteration(reply: str, declaration: str, known: Collection[str]) -> str:
    """For the model: what became of the declarations beside the hole's own, if it wrote any."""
    blocks = _blocks(reply[-MAX_LENGTH:].replace("\r\n", "\n"))
    theorems = _declarations(_commands(blocks[0])) if blocks else []
    main = _main(theorems, declaration)
    others = (each.name for at, each in enumerate(theorems) if at != main and each.name)
    if not (names := [f"`{name}`" for name in others if name not in known]):
        return ""
    return (
        f"Only the hole can be filled, so your reply was altered: {', '.join(names)} became a step "
        "of the proof, or was left out if it is not cited. Such a step has no attributes and one "
        "universe, and cannot be unfolded if it is recursive."
    )


def is_verbatim(proof: str, reply: str) -> bool:
    return "".join(proof.split()) in "".join(without_comments(reply).split())


def as_tactics(text: str) -> str:
    """A tool's argument, with its lines as they are unless it is more than tactics."""
    is_more = "```" in text or re.match(r"\s*by\b", text) or THEOREM.match(text.lstrip())
    return next(iter(candidates(text, "") if is_more else ()), textwrap.dedent(text).strip())


def final_code(reply: str) -> str | None:
    """The last code block, as it is written. None if the reply was cut off."""
    return last_block(reply.replace("\r\n", "\n"), LANGUAGES)
