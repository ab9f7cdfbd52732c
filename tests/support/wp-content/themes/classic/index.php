<!doctype html>
<html <?php language_attributes(); ?>>
<head><meta charset="utf-8"><?php wp_head(); ?></head>
<body>
<header>
    <p><?php bloginfo('name'); ?></p>
    <p><?php bloginfo('description'); ?></p>
    <?php wp_nav_menu(['theme_location' => 'primary', 'container' => 'nav', 'fallback_cb' => false]); ?>
</header>
<main>
    <?php while (have_posts()) : the_post(); ?>
        <h1><?php the_title(); ?></h1>
        <?php the_post_thumbnail(); the_content(); ?>
        <ol><?php wp_list_comments([], get_approved_comments(get_the_ID())); ?></ol>
    <?php endwhile; ?>
</main>
<aside><ul><?php dynamic_sidebar('sidebar-1'); ?></ul></aside>
<?php wp_footer(); ?>
</body>
</html>
