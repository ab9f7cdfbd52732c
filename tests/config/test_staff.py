"""Mistakes in the `staff` section."""

import pytest

from gateway.config import loading

SITES = "sites: {agency: {url: agency.example}}\n"


@pytest.mark.parametrize(
    ("staff", "message"),
    [
        ("{sign_in: {site: other}}", "there is no site other"),
        ("{sign_in: {}}", "expected site, or issuer"),
        ("{sign_in: {site: agency, require: {hd: x}}}", "site takes no further keys"),
        ("{sign_in: {issuer: 'http://id.example', client_id: a, client_secret: b}}", "must use https"),
        ("{sign_in: {site: agency}, members: [{sites: [agency]}]}", "either user or group"),
        ("{sign_in: {site: agency}, members: [{user: kim}]}", "sites: is required"),
        (
            "{sign_in: {site: agency}, members: [{user: kim, sites: agency, aproves: all}]}",
            "did you mean approves",
        ),
    ],
)
def test_a_mistake_is_named(tmp_path, staff, message):
    with pytest.raises(loading.ConfigError, match=message):
        loading.parse(f"{SITES}staff: {staff}", tmp_path / "sites.yaml")


async def test_check_warns_of_what_is_valid_but_hardly_meant(new_hub):
    sign_in = {"issuer": "https://accounts.google.com", "client_id": "a", "client_secret": "b"}
    staff = {"sign_in": sign_in, "members": [{"user": "kim@agency.example", "sites": ["tag:shops"]}]}
    ran = await new_hub({"bakery": {"url": "bakery.example", "tags": ["shop"]}}, staff=staff).cli("check")
    assert ran.status == 0 and "tag:shops selects no site" in ran.err
