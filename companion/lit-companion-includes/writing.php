<?php
/**
 * POST posts/ID. Everything that the companion can check is checked before anything is written.
 *
 * @package Lit_Companion
 */

declare( strict_types = 1 );

namespace Lit_Companion;

use WP_Post;
use WP_REST_Request;

defined( 'ABSPATH' ) || exit;

// Not the keys that plugins add, since some plugins validate those only at the route's own address.
const CORE_KEYS = array( 'title', 'content', 'excerpt', 'status', 'slug', 'date', 'parent', 'author', 'featured_media', 'template', 'menu_order', 'sticky', 'meta' );

/** `if` has the SHA-256 of texts or of the status, `core` a body for core's route, and `edits` the closed values. */
function write_post( WP_REST_Request $request ): array {
	global $wpdb;
	$id = editable_post( $request['id'] )->ID;

	$write = static function () use ( $id, $request ): ?array {
		$post  = editable_post( $id );
		$edits = edits_of( $request['edits'] ?? array() );
		$core  = $request['core'] ?? array();
		check_condition( $post, $request['if'] ?? array() );
		if ( isset( json_types()[ $post->post_type ] ) ) {
			if ( $core || $request['restore'] ) {
				throw forbidden();
			}
			save_json_post( $post, $edits );
			return null;
		}
		$links = edited_translations( $post, array_filter( $edits, static fn ( array $edit ): bool => 'translations' === reset( $edit[0] ) ) );
		$meta  = edited_meta( $post, array_filter( $edits, static fn ( array $edit ): bool => 'translations' !== reset( $edit[0] ) ) );
		if ( $core || $request['restore'] ) {
			check_save( $post, $core );
		}
		if ( ! $edits ) {
			unlock_once_saved( $id );
		}
		if ( $request['restore'] ) {
			restore( $post );
		}
		$reply = $core ? save_through_core( $post, $core ) : null;
		foreach ( $meta as $key => $value ) {
			null === $value ? delete_post_meta( $id, slashed( (string) $key ) ) : update_post_meta( $id, slashed( (string) $key ), slashed( $value ) );
		}
		if ( null !== $links ) {
			pll_save_post_translations( $links );
		}
		return $reply;
	};

	$forget = static function () use ( $id ): void {
		wp_cache_delete( $id, 'posts' );
		wp_cache_delete( $id, 'post_meta' );
	};
	$reply  = with_locked_row( $wpdb->prepare( "SELECT ID FROM $wpdb->posts WHERE ID = %d FOR UPDATE", $id ), $forget, $write );
	$post   = get_post( $id );
	return array(
		'core'   => $reply,
		'post'   => $post && may_edit( $post ) ? row_of( $post, false ) : null,
		'caches' => $post ? clear_each( builder_caches( $post ) ) : null,
	);
}

/** The post, if the caller may edit it. */
function editable_post( int $id ): WP_Post {
	$post = get_post( $id );
	if ( ! $post || ! may_list( $post->post_type ) || ! may_edit( $post ) ) {
		throw forbidden();
	}
	return $post;
}

/** Only what the caller can read is compared, since a hash would confirm a guess at anything else. */
function check_condition( WP_Post $post, array $hashes ): void {
	$editor = editor_of( $post );
	if ( null !== $editor ) {
		throw refusal( 409, 'lit_locked', 'It is open in an editor.', array( 'open_by' => $editor ) );
	}
	$columns = array( 'status' => 'post_status' ) + ( isset( json_types()[ $post->post_type ] ) ? array() : columns_of( $post ) );
	foreach ( $hashes as $name => $hash ) {
		if ( ! isset( $columns[ $name ] ) || hash( 'sha256', $post->{$columns[ $name ]} ) !== $hash ) {
			throw changed();
		}
	}
}

/** Without unfiltered_html, any save filters all texts. The refusal has them as the filter would leave them. */
function check_save( WP_Post $post, array $core ): void {
	if ( array_diff( array_keys( $core ), core_keys( $post ) ) ) {
		throw refusal( 400, 'lit_invalid', 'Only the keys of WordPress itself can be written here.' );
	}
	$filtered = array();
	foreach ( columns_of( $post ) as $name => $column ) {
		$text = $core[ $name ] ?? $post->$column;
		if ( ! is_string( $text ) ) {
			throw refusal( 400, 'lit_invalid', 'Title, content and excerpt have to be texts.' );
		}
		$kept = is_unfiltered() ? $text : wp_unslash( sanitize_post_field( $column, wp_slash( $text ), $post->ID, 'db' ) );
		if ( $kept !== $text ) {
			$filtered[ $name ] = $kept;
		}
	}
	if ( $filtered ) {
		throw filtered( array( 'filtered' => $filtered ) );
	}
}

/** For a text that wp-admin would not store as it is. */
function filtered( array $data = array() ): Refusal {
	return refusal( 403, 'lit_filtered', 'WordPress or the plugin would alter this text when this account saves it.', $data );
}

/** With the keys of the type's taxonomies. */
function core_keys( WP_Post $post ): array {
	$taxonomies = wp_list_filter( get_object_taxonomies( $post->post_type, 'objects' ), array( 'show_in_rest' => true ) );
	$key_of     = static fn ( \WP_Taxonomy $taxonomy ): string => $taxonomy->rest_base ? $taxonomy->rest_base : $taxonomy->name;
	return array_merge( CORE_KEYS, array_values( array_map( $key_of, $taxonomies ) ) );
}

/** Core's own route checks the rights and filters the markup. It is only kept from respelling the blocks. */
function save_through_core( WP_Post $post, array $core ): array {
	add_filter( 'rest_block_hooks_post_types', '__return_empty_array', PHP_INT_MAX );
	remove_filter( "rest_pre_insert_$post->post_type", 'update_ignored_hooked_blocks_postmeta' ); // Before WordPress 7.0.
	$answered = array_diff( core_keys( $post ), array_keys( COLUMNS ) );
	$request  = new WP_REST_Request( 'POST', rest_get_route_for_post( $post ) );
	$request->set_query_params( array( '_fields' => 'id,link,modified,' . implode( ',', $answered ) ) );
	$request->set_header( 'Content-Type', 'application/json' );
	$request->set_body( (string) wp_json_encode( $core ) );
	$response = rest_do_request( $request );
	if ( $response->is_error() ) {
		throw new Refusal( $response->as_error() );
	}
	return (array) $response->get_data();
}

/** As wp-admin does, with its comments and with what plugins have trashed along with it. It comes back as a draft. */
function restore( WP_Post $post ): void {
	if ( ! current_user_can( 'delete_post', $post->ID ) ) {
		throw forbidden();
	}
	add_filter( 'wp_untrash_post_status', static fn ( $status, $id ) => $id === $post->ID ? 'draft' : $status, PHP_INT_MAX, 2 );
	if ( ! wp_untrash_post( $post->ID ) ) {
		throw changed();
	}
}

/** The new value of each key of meta that the edits touch. Only texts are edited, and only a whole key comes or goes. */
function edited_meta( WP_Post $post, array $edits ): array {
	$stored = (array) get_post_meta( $post->ID );
	$rules  = $edits ? closed_meta( $post, $stored ) : array();
	$values = array();
	foreach ( $edits as list( $path, $from, $to ) ) {
		$key = $path[1] ?? '';
		if ( 'meta' !== array_shift( $path ) || ! isset( $rules[ $key ]['accepts'] ) ) {
			throw forbidden();
		}
		$texts = 1 === count( $path ) ? array_filter( array( $from, $to ), static fn ( $text ): bool => null !== $text ) : array( $from, $to );
		check_texts( $texts, $rules[ $key ]['accepts'] );
		if ( isset( $rules[ $key ]['validate'] ) && ( null === $to || ! $rules[ $key ]['validate']( $to ) ) ) {
			throw refusal( 400, 'lit_invalid', 'The field does not take this value.' );
		}
		$held           = array_key_exists( $key, $values ) ? $values[ $key ] : meta_value( $stored, $key );
		$values[ $key ] = edited( null === $held ? array() : array( $key => $held ), $path, $from, $to )[ $key ] ?? null;
	}
	return $values;
}

/** The old text has to pass too, or undo could not write it back. */
function check_texts( array $texts, callable $accepts ): void {
	foreach ( $texts as $text ) {
		if ( ! is_string( $text ) ) {
			throw refusal( 400, 'lit_invalid', 'Only a text can be replaced, and only by a text.' );
		}
		if ( ! $accepts( $text ) ) {
			throw filtered();
		}
	}
}

/** These plugins filter each text and not the JSON, which WordPress's filter would break. So does this. */
function save_json_post( WP_Post $post, array $edits ): void {
	$type  = json_types()[ $post->post_type ];
	$texts = array_map( static fn ( string $column ): string => $post->$column, COLUMNS );

	$texts['content'] = decoded_json( $post->post_content, $type['flags'] );
	foreach ( $edits as list( $path, $from, $to ) ) {
		check_texts( array( $from, $to ), $type['accepts'] );
		$texts = edited( $texts, $path, $from, $to );
	}
	$texts['content'] = wp_json_encode( $texts['content'], $type['flags'] );

	$columns = wp_slash( array_combine( COLUMNS, $texts ) );
	// The revision is a post too, and has to hold the same JSON.
	$is_ours = static fn ( array $data, array $given ): bool => 'revision' === $data['post_type'] ? $post->ID === (int) $data['post_parent'] : $post->ID === (int) $given['ID'];
	$pin     = static fn ( array $data, array $given ): array => $is_ours( $data, $given ) ? $columns + $data : $data;
	add_filter( 'wp_insert_post_data', $pin, PHP_INT_MAX, 2 );
	unlock_once_saved( $post->ID );
	$saved = wp_update_post( array( 'ID' => $post->ID ) + $columns, true );
	remove_filter( 'wp_insert_post_data', $pin, PHP_INT_MAX );
	if ( is_wp_error( $saved ) ) {
		throw new Refusal( $saved );
	}
}

/**
 * Unlike wp_slash(), this reaches into objects, from which WordPress strips backslashes too.
 *
 * @param mixed $value Any value.
 * @return mixed
 */
function slashed( $value ) {
	return map_deep( $value, static fn ( $leaf ) => is_string( $leaf ) ? addslashes( $leaf ) : $leaf );
}
