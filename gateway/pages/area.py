"""What every request to the portal or the staff pages passes: the session, the forgery check, and refusals."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from aiohttp import web
from multidict import MultiDict

from gateway.access.grants import Unauthorized
from gateway.access.revocation import Revocation
from gateway.common.translation import translated
from gateway.oauth.problems import Problem
from gateway.pages.context import refusal_page
from gateway.pages.forms import ForeignForm, read_own_form
from gateway.pages.sessions import Session
from gateway.pages.sign_in import PagesSignIn
from gateway.store.grants import StoredGrant
from gateway.web.frame import Frame, Tab
from gateway.web.requests import BadRequest, parse_parameters
from gateway.web.responses import see_other
from gateway.web.routes import PATH
from gateway.wordpress.failures import LoginRefused

SITE = "{site:[a-z0-9-]+}"
_CHANGE = "/changes/{change:[A-Za-z0-9]{1,64}}"
_TYPED_FIELDS = ("comment", "q", "login", "password")


class SignedIn(Protocol):
    @property
    def record(self) -> StoredGrant: ...


Person = TypeVar("Person", bound=SignedIn)
Context = TypeVar("Context")
Handler = Callable[[web.BaseRequest], Awaitable[web.Response]]


@dataclass(frozen=True)
class Visit:
    request: web.BaseRequest
    session: Session
    language: str
    tab: str  # Empty for a page that belongs to none.
    query: MultiDict[str]
    form: MultiDict[str] | None  # It has passed the forgery check.

    @property
    def path(self) -> Mapping[str, str]:
        return self.request[PATH]


class Area(ABC, Generic[Person, Context]):
    """A set of pages with one kind of session."""

    tabs: Mapping[str, tuple[str, str]]  # By name: the label, and the path below the area's home.

    def __init__(self, sign_in: PagesSignIn, revocation: Revocation) -> None:
        self._sign_in = sign_in
        self._revocation = revocation

    @abstractmethod
    def routes(self) -> list[web.RouteDef]: ...

    @abstractmethod
    def _language(self, request: web.BaseRequest) -> str:
        """Raises `web.HTTPNotFound` if the config has no such area."""

    @abstractmethod
    async def _person(self, request: web.BaseRequest, session: Session) -> Person:
        """Raises `Unauthorized` if the session has ended."""

    @abstractmethod
    def _names(self, request: web.BaseRequest, person: Person) -> tuple[str, str]:
        """What the header calls the area and the person."""

    @abstractmethod
    async def _context(self, visit: Visit, person: Person) -> Context:
        """Checks that the person may still be here, and raises a `Problem` if not."""

    def _session_routes(self, home: str) -> list[web.RouteDef]:
        return [
            web.get(f"{home}/sign-in", self._public(self._sign_in.reloaded)),
            web.post(f"{home}/sign-in", self._public(self._sign_in.submit)),
            web.get(f"{home}/sign-out", self._public(self._sign_in.reloaded)),
            web.post(f"{home}/sign-out", self._with_session(self._sign_out, "")),
        ]

    def _change_routes(
        self, base: str, show: Callable[[Context, Visit], Awaitable[web.Response]]
    ) -> list[web.RouteDef]:
        page, change = self._page(show), base + _CHANGE
        return [
            *get_and_post(change, page),
            *get_and_post(change + "/{part:undo|cancel}", page),
            web.get(change + "/{part:files/[0-9]{1,5}}", page),
        ]

    def _public(self, handle: Handler) -> Handler:
        async def answer(request: web.BaseRequest) -> web.Response:
            language = self._language(request)
            try:
                return await handle(request)
            except BadRequest as error:
                return _problem_of(error).response(language)
            except Problem as problem:
                return problem.response(language)

        return answer

    def _page(self, show: Callable[[Context, Visit], Awaitable[web.Response]], tab: str = "") -> Handler:
        async def admitted(person: Person, visit: Visit) -> web.Response:
            return await show(await self._context(visit, person), visit)

        return self._with_session(admitted, tab)

    def _with_session(self, act: Callable[[Person, Visit], Awaitable[web.Response]], tab: str) -> Handler:
        async def answer(request: web.BaseRequest) -> web.Response:
            problem = None
            if session := self._sign_in.cookie(request).read(request):
                try:
                    return await self._visit(request, session, act, tab)
                except (Unauthorized, LoginRefused):
                    problem = Problem("session_ended", 200)
            if request.method == "POST":
                problem = Problem("signed_out", 403)
            return await self._sign_in.for_pages(request, self._return_to(request), problem)

        return self._public(answer)

    async def _visit(
        self,
        request: web.BaseRequest,
        session: Session,
        act: Callable[[Person, Visit], Awaitable[web.Response]],
        tab: str,
    ) -> web.Response:
        language, person = self._language(request), await self._person(request, session)
        try:
            is_post = request.method == "POST"
            form = await read_own_form(request, session.form_token, _TYPED_FIELDS) if is_post else None
            query = parse_parameters(request.rel_url.raw_query_string, _TYPED_FIELDS)
            return await act(person, Visit(request, session, language, tab, query, form))
        except (BadRequest, Problem) as error:
            problem = error if isinstance(error, Problem) else _problem_of(error)
            visit = Visit(request, session, language, tab, MultiDict(), None)
            return refusal_page(problem, language, self._frame(visit, person))

    async def _sign_out(self, person: Person, visit: Visit) -> web.Response:
        await self._revocation.sign_out(person.record)
        response = see_other(self._sign_in.home(visit.request))
        self._sign_in.cookie(visit.request).clear(response)
        return response

    def _frame(self, visit: Visit, person: Person, waiting: int = 0) -> Frame:
        home, (name, user) = self._sign_in.home(visit.request), self._names(visit.request, person)
        tabs = [
            Tab(
                translated(label, visit.language), home + path, tab == visit.tab, waiting * (tab == "waiting")
            )
            for tab, (label, path) in self.tabs.items()
        ]
        return Frame(name, tabs, user, f"{home}/sign-out", visit.session.form_token)

    def _return_to(self, request: web.BaseRequest) -> str:
        """The page that was asked for, with its query. An action or a file leads to the page that offers it."""
        path = request.rel_url.raw_path.removesuffix("/")
        if part := request[PATH].get("part"):
            return path.removesuffix(f"/{part}")
        query = request.rel_url.raw_query_string
        return f"{path.removesuffix('/sign-out')}?{query}".removesuffix("?")


def get_and_post(path: str, handler: Handler) -> list[web.RouteDef]:
    return [web.get(path, handler), web.post(path, handler)]


def _problem_of(error: BadRequest) -> Problem:
    if isinstance(error, ForeignForm):
        return Problem("foreign_form", error.status)
    return Problem("bad_form", error.status, error.message)
