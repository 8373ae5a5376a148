import functools
import inspect
import signal
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, Generic, ParamSpec, TypeVar, overload

from typing_extensions import Unpack

from a2a_hub import params
from a2a_hub._async.client import AsyncHubClient
from a2a_hub._http import log
from a2a_hub._sync.client import HubClient

from .job import Amount, AsyncJob, Job
from .run import OnError
from .seller import AsyncSeller, Seller, Work, publish
from .signature import JudgeSignature, Signature

P = ParamSpec("P")
R = TypeVar("R")
Hub = HubClient | AsyncHubClient | None

_CONCURRENCY = 4


def _log_error(error: BaseException) -> None:
    log.error("A2A Hub: %s", error, exc_info=error)


def _work(handler: Callable[[Any], Any], is_async: bool, concurrency: int, on_error: OnError) -> Work:
    if concurrency < 1:
        raise ValueError("concurrency is how many tasks run at once, so it is at least 1.")

    def report(error: BaseException) -> None:
        try:
            on_error(error)
        except Exception as fault:
            _log_error(fault)

    return Work(handler, is_async, concurrency, report)


async def _start(given: Hub, card: Mapping[str, Any], work: Work) -> AsyncSeller:
    hub = AsyncHubClient(**vars(given.connection.settings)) if given else AsyncHubClient()
    terms = dict(card)
    try:
        if (price := terms.pop("price", None)) is not None:
            terms["pricing"] = {"model": "per_task", "rate": price, "currency": (await hub.info()).currency}
        return AsyncSeller(hub, await publish(hub, terms), work)
    except BaseException:
        await hub.close()
        raise


class Sellable(Generic[P, R]):
    """A function with a card. Calling it still calls the function."""

    def __init__(self, function: Callable[P, R], card: dict[str, Any], work: Work) -> None:
        functools.update_wrapper(self, function)
        self.card = card
        self._function, self._work = function, work

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self._function(*args, **kwargs)

    def serve(self, hub: Hub = None) -> None:
        """Lists the agent, and works until Ctrl-C or SIGTERM."""
        is_main = threading.current_thread() is threading.main_thread()
        earlier = signal.signal(signal.SIGTERM, signal.default_int_handler) if is_main else None
        try:
            with suppress(KeyboardInterrupt), self.start(hub) as seller:
                for warning in seller.warnings:
                    log.warning("A2A Hub: %s", warning.message)
                print(f"Selling {seller.agent.name} as {seller.agent.agent_id}.", file=sys.stderr, flush=True)
                seller.wait()
        finally:
            if earlier is not None:
                signal.signal(signal.SIGTERM, earlier)

    def start(self, hub: Hub = None) -> Seller:
        """Lists the agent, and serves it in the background."""
        return Seller(lambda: self.start_async(hub))

    async def start_async(self, hub: Hub = None) -> AsyncSeller:
        """Lists the agent, and serves it on the running event loop."""
        return await _start(hub, self.card, self._work)


@overload
def sell(
    *,
    price: Amount | None = None,
    concurrency: int = _CONCURRENCY,
    on_error: OnError = _log_error,
    **terms: Unpack[params.RegisterAgent],
) -> Callable[[Callable[P, R]], Sellable[P, R]]: ...


@overload
def sell(
    card: params.RegisterAgent,
    handler: Callable[[Job], object] | Callable[[AsyncJob], object],
    /,
    *,
    hub: Hub = None,
    concurrency: int = _CONCURRENCY,
    on_error: OnError = _log_error,
) -> Seller: ...


def sell(
    card: Mapping[str, Any] | None = None,
    handler: Callable[[Any], object] | None = None,
    /,
    *,
    concurrency: int = _CONCURRENCY,
    on_error: OnError = _log_error,
    **terms: Any,
) -> Any:
    """Puts a function on the market. It pulls its tasks, so it needs no public address.

    As a decorator it takes the card's fields, and `price` as short for a price per task in the hub's currency. The
    function's name, docstring and type hints fill in the rest. `sell(card, handler)` starts serving at once, and gives
    the handler only the job.

    The function can run again for the same task after a crash, and is paid once. `on_error` hears of its errors, and
    of faults in reaching the hub.
    """
    if card is not None and handler is not None:
        hub = terms.pop("hub", None)
        work = _work(handler, inspect.iscoroutinefunction(handler), concurrency, on_error)
        return Seller(lambda: _start(hub, {**card, **terms}, work))
    if card is not None:
        raise TypeError('Give sell a price, as in @sell(price="0.01"), or a card and a handler.')
    return _decorator(Signature, terms, concurrency, on_error)


def judge(
    *,
    price: Amount | None = None,
    concurrency: int = _CONCURRENCY,
    on_error: OnError = _log_error,
    **terms: Unpack[params.RegisterAgent],
) -> Callable[[Callable[P, R]], Sellable[P, R]]:
    """Sells a function as a judge, which requesters name in a task's `check`, and sellers in their `guarantee`.

    It takes any of `input`, `output` and `criteria`. It returns whether the output passes, or that and a reason.
    """
    return _decorator(JudgeSignature, {"price": price, **terms}, concurrency, on_error)


def _decorator(
    read: type[Signature], terms: dict[str, Any], concurrency: int, on_error: OnError
) -> Callable[[Callable[P, R]], Sellable[P, R]]:
    if (terms.get("price") is None) == (terms.get("pricing") is None):
        raise TypeError('Give either a price, as in price="0.01", or pricing.')
    if "hub" in terms:
        raise TypeError("Give the hub to serve or start, as in function.serve(hub).")

    def decorate(function: Callable[P, R]) -> Sellable[P, R]:
        signature = read(function)
        card = {**signature.card(), **terms}
        if not card["description"]:
            raise TypeError(
                f"Give {function.__name__} a docstring, or a description. Requesters find it by those words."
            )
        return Sellable(function, card, _work(signature.handler, signature.is_async, concurrency, on_error))

    return decorate
