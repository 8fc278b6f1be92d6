import gc

from actors.prover.tools import ProverTool, tools_of


def test_a_tool_needs_only_its_class_to_be_offered_to_its_roles():
    class CountGoals(ProverTool):
        """See how many goals the hole has."""

        roles = ("critic",)

        async def run(self, context):
            return str(len(context.state.task.hole.goals))

    offered = {role: CountGoals in tools_of(role) for role in ("critic", "tactic")}
    del CountGoals
    gc.collect()
    assert offered == {"critic": True, "tactic": False}
