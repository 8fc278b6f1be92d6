"""Both roles of the counting team say the next number."""

from messages.counting import Counted, State

from actors.runtime.turn import Agent, TurnContext, TurnResult


async def take_turn(context: TurnContext[State]) -> TurnResult:
    number = len(context.state.numbers) + 1
    if number == 13:
        raise ValueError("unlucky")
    context.record(Counted(number=number))
    return TurnResult.summary(str(number))


AGENT = Agent(TurnContext, take_turn)
