"""WordPress's own block editor in Chromium, as the judge of block markup."""

from tests.support import chromium

_FAULTS = """blocks => {
    const faults = blocks => blocks.flatMap(block => [
        ...(block.isValid && !['core/missing', 'core/freeform'].includes(block.name) ? [] : [block.originalContent]),
        ...faults(block.innerBlocks),
    ]);
    return faults(blocks);
}"""


async def sign_in(page, wp):
    await page.goto(f"{wp.url}/wp-login.php?redirect_to=/wp-admin/profile.php")
    await chromium.log_in(page, "admin")
    await page.wait_for_url("**/wp-admin/**", wait_until="commit")


async def invalid_blocks(page, wp, post_id):
    """Opens the item in the editor."""
    await page.goto(f"{wp.url}/wp-admin/post.php?post={post_id}&action=edit", wait_until="domcontentloaded")
    blocks = "window.wp?.data?.select('core/block-editor')?.getBlocks()"
    await page.wait_for_function(f"{blocks}?.length", timeout=90_000)
    return await page.evaluate(f"({_FAULTS})({blocks})")


async def invalid_in(page, contents):
    """For each content, by the parser of an editor that is open already."""
    quiet = "for (const name of ['info', 'warn', 'error', 'groupCollapsed']) console[name] = () => {};"
    return await page.evaluate(
        f"all => {{ {quiet} return all.map(each => ({_FAULTS})(wp.blocks.parse(each))); }}", contents
    )
