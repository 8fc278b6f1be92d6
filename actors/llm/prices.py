"""What a reply costs: by the user's own prices, or those that genai-prices ships with."""

import genai_prices

from messages.settings import Calls, Model


def cost(
    model: Model, calls: Calls, tokens_in: int, tokens_out: int, read: int = 0, written: int = 0
) -> float | None:
    """US dollars, or None if unknown. `tokens_in` includes those read from and written to cache."""
    if price := calls.prices.get(model.id):
        return (tokens_in * price.input + tokens_out * price.output) / 1e6
    if model.provider == "local":
        return None
    usage = genai_prices.Usage(
        input_tokens=tokens_in,
        output_tokens=tokens_out,
        cache_read_tokens=read,
        cache_write_tokens=written,
    )
    try:
        return float(
            genai_prices.calc_price(usage, model.id, provider_id=model.provider).total_price
        )
    except (LookupError, ValueError):
        return None
