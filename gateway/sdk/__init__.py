"""All that an integration imports, with `gateway.sdk.tools` and `gateway.sdk.markup`. See docs/extending.md."""

from gateway.common import guarded
from gateway.common.errors import Conflict, Forbidden, GatewayError, NotFound, invalid
from gateway.common.integrations import Integration
from gateway.common.jsonio import Json, as_dict, as_list, as_text, dicts_in, dig, strings, texts_in
from gateway.common.messages import (
    Message,
    counted,
    day,
    first_of,
    joined,
    marked,
    money,
    reworded,
    shortened,
    with_hint,
)
from gateway.common.tasks import gather_limited
from gateway.common.text import printable
from gateway.common.translation import _
from gateway.content import (
    amounts,
    markup_filter,
    names,
    planned,
    post_types,
    public_page,
    rights,
    safe_markup,
    site_time,
)
from gateway.content.caches import Cache, PageCache
from gateway.content.companion import paths
from gateway.content.companion import posts as closed
from gateway.content.companion.json_posts import JsonPosts
from gateway.content.fields import FIELD, META, Field, Fields
from gateway.content.item import EXISTS, Item, ItemId, within
from gateway.content.kind import Query, Scanned, Shown, Step, Written
from gateway.content.kinds.options import KnownOption
from gateway.content.paging import PAGE, Collection
from gateway.content.post_types import KnownPostType, PostType
from gateway.content.posts import trash
from gateway.content.posts.dates import UNPUBLISHED
from gateway.content.posts.post_fields import Post, PostFields, Purpose
from gateway.content.resource import EDIT, Resource, raw
from gateway.content.standard_fields import status_field
from gateway.content.value_types import (
    MOST_CHOICES,
    AnyOf,
    Choice,
    Data,
    Date,
    Flag,
    Given,
    Integer,
    Layout,
    ListOf,
    Markup,
    Money,
    Picture,
    Reference,
    Text,
    Type,
)
from gateway.markup import marks
from gateway.markup.forms import Form
from gateway.markup.marks import Mark
from gateway.wordpress import companion
from gateway.wordpress.client import SiteClient
from gateway.wordpress.facts import get_if_allowed
from gateway.wordpress.failures import SiteError
from gateway.wordpress.rest import DELETE, RestRefused, decode
from gateway.wordpress.timeouts import within as within_seconds

__all__ = [
    "DELETE",
    "EDIT",
    "EXISTS",
    "FIELD",
    "META",
    "MOST_CHOICES",
    "PAGE",
    "UNPUBLISHED",
    "AnyOf",
    "Cache",
    "Choice",
    "Collection",
    "Conflict",
    "Data",
    "Date",
    "Field",
    "Fields",
    "Flag",
    "Forbidden",
    "Form",
    "GatewayError",
    "Given",
    "Integer",
    "Integration",
    "Item",
    "ItemId",
    "Json",
    "JsonPosts",
    "KnownOption",
    "KnownPostType",
    "Layout",
    "ListOf",
    "Mark",
    "Markup",
    "Message",
    "Money",
    "NotFound",
    "PageCache",
    "Picture",
    "Post",
    "PostFields",
    "PostType",
    "Purpose",
    "Query",
    "Reference",
    "Resource",
    "RestRefused",
    "Scanned",
    "Shown",
    "SiteClient",
    "SiteError",
    "Step",
    "Text",
    "Type",
    "Written",
    "_",
    "amounts",
    "as_dict",
    "as_list",
    "as_text",
    "closed",
    "companion",
    "counted",
    "day",
    "decode",
    "dicts_in",
    "dig",
    "first_of",
    "gather_limited",
    "get_if_allowed",
    "guarded",
    "invalid",
    "joined",
    "marked",
    "marks",
    "markup_filter",
    "money",
    "names",
    "paths",
    "planned",
    "post_types",
    "printable",
    "public_page",
    "raw",
    "reworded",
    "rights",
    "safe_markup",
    "shortened",
    "site_time",
    "status_field",
    "strings",
    "texts_in",
    "trash",
    "with_hint",
    "within",
    "within_seconds",
]
