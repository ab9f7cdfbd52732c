<?php
/**
 * The links between a post and its translations in Polylang.
 *
 * @package Lit_Companion
 */

declare( strict_types = 1 );

namespace Lit_Companion;

use WP_Post;

defined( 'ABSPATH' ) || exit;

/** The id of the post's translation in each other language, or 0. Null where the post has no language. */
function translations_of( WP_Post $post ): ?object {
	$own = function_exists( 'pll_get_post_language' ) ? pll_get_post_language( $post->ID ) : false;
	if ( ! $own ) {
		return null;
	}
	$links = array_map( 'intval', pll_get_post_translations( $post->ID ) ) + array_fill_keys( pll_languages_list(), 0 );
	unset( $links[ $own ] );
	return (object) $links;
}

/** The group as the edits leave it, with the post first. Null without edits. */
function edited_translations( WP_Post $post, array $edits ): ?array {
	if ( ! $edits ) {
		return null;
	}
	$links = (array) translations_of( $post );
	foreach ( $edits as list( $path, $from, $to ) ) {
		$language = 2 === count( $path ) ? $path[1] : '';
		if ( ! isset( $links[ $language ] ) || ! is_int( $to ) || $to < 0 ) {
			throw refusal( 400, 'lit_invalid', 'It takes the id of a post, or 0, for another language of the site.' );
		}
		if ( $links[ $language ] !== $from ) {
			throw changed();
		}
		// The link changes both posts.
		array_map( __NAMESPACE__ . '\editable_post', array_filter( array( $from, $to ) ) );
		// Polylang would take it out of its own group, which undo could not mend.
		if ( $to && ( get_post_type( $to ) !== $post->post_type || pll_get_post_language( $to ) !== $language || count( pll_get_post_translations( $to ) ) > 1 ) ) {
			throw refusal( 400, 'lit_invalid', 'A translation has to be of the same type, in that language, and not linked yet.' );
		}
		$links[ $language ] = $to;
	}
	return array( pll_get_post_language( $post->ID ) => $post->ID ) + array_filter( $links );
}
