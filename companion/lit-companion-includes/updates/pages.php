<?php
/**
 * The addresses that matter after an update, and that REST does not name.
 *
 * @package Lit_Companion
 */

declare( strict_types = 1 );

namespace Lit_Companion;

defined( 'ABSPATH' ) || exit;

/** The gateway adds the home page, and an item of each type. */
function pages_to_check( array $item ): array {
	$ids   = array_map( 'get_option', array( 'page_for_posts', 'woocommerce_shop_page_id', 'woocommerce_cart_page_id', 'woocommerce_checkout_page_id', 'woocommerce_myaccount_page_id' ) );
	$own   = preg_quote( $item['id'] );
	$ids   = array_merge( $ids, posts_matching( '<form|(\[|<!-- wp:)[a-z0-9_/-]*form', 6 ), posts_matching( "(\[|<!-- wp:)$own", 3 ) );
	$ids   = array_filter( array_map( 'intval', $ids ), static fn ( int $id ): bool => $id && is_post_publicly_viewable( $id ) );
	$types = get_post_types( array( 'public' => true ) );
	$pages = array_merge( array_map( 'get_permalink', $ids ), array_map( 'get_post_type_archive_link', array_values( $types ) ) );
	return array(
		'pages' => array_values( array_unique( array_filter( $pages ) ) ),
		'login' => wp_login_url(),
		'admin' => admin_url( 'admin-ajax.php?action=lit_look' ),
	);
}

/** Published posts whose text matches, pages first. Builders keep a copy of their text there. */
function posts_matching( string $pattern, int $most ): array {
	global $wpdb;
	$types = array_values( get_post_types( array( 'public' => true ) ) );
	$slots = implode( ',', array_fill( 0, count( $types ), '%s' ) );
	$query = "SELECT ID FROM $wpdb->posts WHERE post_status = 'publish' AND post_password = '' AND post_type IN ($slots)
		AND post_content REGEXP %s ORDER BY post_type = 'page' DESC, post_modified DESC LIMIT %d";
	return $wpdb->get_col( $wpdb->prepare( $query, array( ...$types, $pattern, $most ) ) );
}
