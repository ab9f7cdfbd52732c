<!doctype html>
<html <?php language_attributes(); ?>>
<head><meta charset="utf-8"><?php wp_head(); ?></head>
<body>
<header><?php trap_astra_part('header'); ?></header>
<main><?php while (have_posts()) : the_post(); the_title('<h1>', '</h1>'); the_content(); endwhile; ?></main>
<footer><?php trap_astra_part('footer'); ?></footer>
<?php wp_footer(); ?>
</body>
</html>
