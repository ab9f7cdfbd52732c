<?php
// A page builder that shows its own data in place of the content.
add_filter('the_content', fn ($content) => get_post_meta(get_the_ID(), '_other_builder', true) ?: $content);
