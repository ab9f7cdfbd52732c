<?php
/**
 * POST caches. There is no common way to clear them, so each is called if it is there.
 *
 * @package Lit_Companion
 */

declare( strict_types = 1 );

namespace Lit_Companion;

use Throwable;
use WP_Post;
use WP_REST_Request;

defined( 'ABSPATH' ) || exit;

/** With `urls`, as narrowly as each cache allows. An address only names a post, and is never fetched. */
function clear_caches( WP_REST_Request $request ): array {
	$ids = array_map( 'url_to_postid', $request['urls'] ?? array() );
	if ( ! $ids || in_array( 0, $ids, true ) ) {
		if ( ! may_clear_all() ) {
			throw forbidden();
		}
		$posts = array( null );
	} else {
		$posts = array_map( __NAMESPACE__ . '\editable_post', array_unique( $ids ) );
	}
	$ways = array();
	foreach ( $posts as $post ) {
		$ways = array_merge_recursive( $ways, array_map( static fn ( callable $way ): array => array( $way ), builder_caches( $post ) ) );
		foreach ( page_caches( $post ) as $name => list( $for_one, $for_all ) ) {
			if ( $post && is_present( $for_one ) ) {
				$ways[ $name ][] = static fn () => call_cache( $for_one );
			} elseif ( may_clear_all() && is_present( $for_all ) ) {
				$ways[ $name ] = array( static fn () => call_cache( $for_all ) );
			}
		}
	}
	return clear_each( array_map( static fn ( array $all ): callable => static fn () => array_map( 'call_user_func', $all ), $ways ) );
}

/** Clearing the whole site takes an editor. One post's pages take no more than saving it, which clears them too. */
function may_clear_all(): bool {
	return current_user_can( 'edit_others_posts' ) || may_customize();
}

/** Each cache's way for one post and for all: a function or an action, with its arguments. */
function page_caches( ?WP_Post $post ): array {
	$id     = $post->ID ?? 0;
	$url    = $post ? get_permalink( $post ) : '';
	$kinsta = $GLOBALS['kinsta_cache']->kinsta_cache_purge ?? null;
	return array(
		'WP Super Cache'   => array( array( 'wp_cache_post_change', $id ), array( 'wp_cache_clear_cache', is_multisite() ? get_current_blog_id() : 0 ) ),
		'LiteSpeed Cache'  => array( array( 'litespeed_purge_post', $id ), array( 'litespeed_purge_all' ) ),
		'W3 Total Cache'   => array( array( 'w3tc_flush_post', $id ), array( 'w3tc_flush_posts' ) ),
		'WP Rocket'        => array( array( 'rocket_clean_post', $id ), array( 'rocket_clean_domain' ) ),
		'WP Fastest Cache' => array( null, array( 'wpfc_clear_all_cache' ) ),
		'SiteGround'       => array( array( 'sg_cachepress_purge_cache', $url ), array( 'sg_cachepress_purge_everything' ) ),
		'Nginx Helper'     => array( null, array( 'rt_nginx_helper_purge_all' ) ),
		'WP Engine'        => array( array( 'WpeCommon::purge_varnish_cache', $id ), array( 'WpeCommon::purge_varnish_cache' ) ),
		'Kinsta'           => array( null, array( array( $kinsta, 'purge_complete_caches' ) ) ),
		'Pantheon'         => array( null, array( 'pantheon_wp_clear_edge_all' ) ),
	);
}

/** Whether the site has this function or action. */
function is_present( ?array $way ): bool {
	return $way && ( is_callable( $way[0] ) || ( is_string( $way[0] ) && has_action( $way[0] ) ) );
}

/** Calls a function or an action from page_caches(), with its arguments. */
function call_cache( array $way ): void {
	is_callable( $way[0] ) ? call_user_func( ...$way ) : do_action( ...$way );
}

/** What builders have rendered of the post, or of all posts. Style sheets stay where cached pages link to them. */
function builder_caches( ?WP_Post $post ): array {
	$ways = array();
	if ( defined( 'ELEMENTOR_VERSION' ) && ( ! $post || metadata_exists( 'post', $post->ID, '_elementor_edit_mode' ) ) ) {
		$ways['Elementor'] = static function () use ( $post ): void {
			foreach ( $post ? array( '_elementor_element_cache', '_elementor_css', '_elementor_page_assets' ) : array() as $key ) {
				delete_post_meta( $post->ID, $key );
			}
			// A template is cached inside the pages that use it.
			if ( ! $post || ( 'elementor_library' === $post->post_type && may_clear_all() ) ) {
				delete_post_meta_by_key( '_elementor_element_cache' );
			}
		};
	}
	if ( $post && is_callable( 'FLBuilderModel::delete_all_asset_cache' ) && metadata_exists( 'post', $post->ID, '_fl_builder_data' ) ) {
		$ways['Beaver Builder'] = static fn () => \FLBuilderModel::delete_all_asset_cache( $post->ID );
	}
	if ( $post && 'tablepress_table' === $post->post_type ) {
		$ways['TablePress'] = static fn () => \TablePress::$model_table->invalidate_table_output_cache( table_id( $post ) );
	}
	return $ways;
}

/** A cache that throws is named as failed, so that it stops neither the other caches nor a finished write. */
function clear_each( array $ways ): array {
	$cleared = array();
	$failed  = array();
	foreach ( $ways as $name => $clear ) {
		try {
			$clear();
			$cleared[] = $name;
		} catch ( Throwable $error ) {
			$failed[] = $name;
		}
	}
	return compact( 'cleared', 'failed' );
}
