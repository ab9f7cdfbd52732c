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
	$id = editable_post( (int) $request->get_url_params()['id'] )->ID;
	// The rows of meta are locked by their own ids, since a lock on a range would hold up those of other posts.
	$meta   = implode( ',', array_merge( array( 0 ), $wpdb->get_col( $wpdb->prepare( "SELECT meta_id FROM $wpdb->postmeta WHERE post_id = %d", $id ) ) ) );
	$select = "SELECT ID FROM $wpdb->posts LEFT JOIN $wpdb->postmeta FORCE INDEX (PRIMARY) ON meta_id IN ($meta) WHERE ID = $id FOR UPDATE";
	$forget = static function () use ( $id ): void {
		wp_cache_delete( $id, 'posts' );
		wp_cache_delete( $id, 'post_meta' );
	};
	$write  = static function () use ( $id, $request ): ?array {
		$post = editable_post( $id );
		check_condition( $post, $request['if'] ?? array() );
		keep_guid( $post );
		return isset( json_types()[ $post->post_type ] ) ? write_json_post( $post, $request ) : write_plain_post( $post, $request );
	};
	$reply  = with_locked_row( $select, $forget, $write );
	$post   = $request['rehearse'] ? null : get_post( $id );
	return array(
		'core'   => $reply,
		'post'   => $post && may_edit( $post ) ? row_of( $post, false ) : null,
		'caches' => $post ? clear_each( builder_caches( $post ) ) : null,
	);
}

/** Returns the reply of core's route, if that was asked. */
function write_plain_post( WP_Post $post, WP_REST_Request $request ): ?array {
	$edits = edits_of( $request['edits'] ?? array() );
	$core  = $request['core'] ?? array();
	if ( $edits && 'trash' === $post->post_status && ! $request['restore'] ) {
		throw refusal( 400, 'lit_invalid', 'It has to be restored from the trash first.' );
	}
	$of_links = array_filter( $edits, static fn ( array $edit ): bool => 'translations' === reset( $edit[0] ) );
	$links    = edited_translations( $post, $of_links );
	$meta     = edited_meta( $post, array_diff_key( $edits, $of_links ) );
	if ( $core || $meta || $request['restore'] ) {
		check_save( $post, $core );
	}
	if ( $request['rehearse'] ) {
		return null;
	}
	if ( $request['restore'] ) {
		restore( $post, ! in_array( $core['status'] ?? 'draft', array( 'draft', 'pending' ), true ) );
	}
	if ( ! $edits ) {
		unlock_once_saved( $post->ID );
	}
	$reply = $core ? save_through_core( $post, $core, (bool) $request['restore'] ) : null;
	save_meta( $post->ID, $meta );
	if ( null !== $links ) {
		pll_save_post_translations( $links );
	}
	// As in wp-admin, the post counts as modified, and whatever watches saves learns of it.
	if ( $meta && ! $core ) {
		unlock();
		wp_update_post( array( 'ID' => $post->ID ) );
	}
	return $reply;
}

/** Null removes a key. All are read back after the last, since a deadlock takes back the earlier ones too. */
function save_meta( int $id, array $values ): void {
	$before = get_post_meta( $id );
	foreach ( $values as $key => $value ) {
		null === $value ? delete_post_meta( $id, slashed( (string) $key ) ) : update_post_meta( $id, slashed( (string) $key ), slashed( $value ) );
	}
	wp_cache_delete( $id, 'post_meta' );
	foreach ( $values as $key => $value ) {
		require_stored( $before[ $key ][0] ?? null, maybe_serialize( $value ), get_post_meta( $id )[ $key ][0] ?? null );
	}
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

/** Keeps the guid as it is, since any save would escape an ampersand in it once more. */
function keep_guid( WP_Post $post ): void {
	$keep = static fn ( array $data, array $given ): array => $post->ID === (int) $given['ID'] ? array( 'guid' => wp_slash( $post->guid ) ) + $data : $data;
	add_filter( 'wp_insert_post_data', $keep, 10, 2 );
}

/** Without unfiltered_html, any save filters all texts. The refusal has them as the filter would leave them. */
function check_save( WP_Post $post, array $core ): void {
	if ( array_diff( array_keys( $core ), core_keys( $post ) ) ) {
		throw refusal( 400, 'lit_invalid', 'Only the keys of WordPress itself can be written here.' );
	}
	$filtered = array();
	foreach ( COLUMNS as $name => $column ) {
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
		throw filtered( array_diff_key( $filtered, columns_of( $post ) ) ? array() : array( 'filtered' => $filtered ) );
	}
}

/** For a text that wp-admin would not store as it is. */
function filtered( array $data = array() ): Refusal {
	return refusal( 403, 'lit_filtered', 'WordPress or the plugin would alter this text when this account saves it.', $data );
}

/** The keys that a body for core's route may have: CORE_KEYS, and those of the type's taxonomies. */
function core_keys( WP_Post $post ): array {
	$taxonomies = wp_list_filter( get_object_taxonomies( $post->post_type, 'objects' ), array( 'show_in_rest' => true ) );
	$key_of     = static fn ( \WP_Taxonomy $taxonomy ): string => $taxonomy->rest_base ? $taxonomy->rest_base : $taxonomy->name;
	return array_merge( CORE_KEYS, array_values( array_map( $key_of, $taxonomies ) ) );
}

/** Core's own route checks the rights and filters the markup. It is only kept from respelling the blocks. */
function save_through_core( WP_Post $post, array $core, bool $restored ): array {
	add_filter( 'rest_block_hooks_post_types', '__return_empty_array', PHP_INT_MAX );
	remove_filter( "rest_pre_insert_$post->post_type", 'update_ignored_hooked_blocks_postmeta' ); // Before WordPress 7.0.
	$answered = array_diff( core_keys( $post ), array_keys( COLUMNS ) );
	$request  = new WP_REST_Request( 'POST', rest_get_route_for_post( $post ) );
	$request->set_query_params( array( '_fields' => 'id,link,modified,' . implode( ',', $answered ) ) );
	$request->set_header( 'Content-Type', 'application/json' );
	$request->set_body( (string) wp_json_encode( $core ) );
	$response = rest_do_request( $request );
	if ( $response->is_error() ) {
		$error = $response->as_error();
		$error->add_data( (array) $error->get_error_data() + array( 'restored' => $restored ) ); // The refusal has not taken that back.
		throw new Refusal( $error );
	}
	return (array) $response->get_data();
}

/** Restores a post as a draft, as wp-admin does: with its comments, and with what plugins have trashed along with it. */
function restore( WP_Post $post, bool $is_published ): void {
	if ( ! current_user_can( 'delete_post', $post->ID ) || ( $is_published && ! current_user_can( 'publish_post', $post->ID ) ) ) {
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
		check_edit( $rules[ $key ], $path, $texts );
		if ( isset( $rules[ $key ]['validate'] ) && ( null === $to || ! $rules[ $key ]['validate']( $to ) ) ) {
			throw refusal( 400, 'lit_invalid', 'The field does not take this value.' );
		}
		$held           = array_key_exists( $key, $values ) ? $values[ $key ] : meta_value( $stored, $key );
		$values[ $key ] = edited( null === $held ? array() : array( $key => $held ), $path, $from, $to )[ $key ] ?? null;
	}
	array_map( __NAMESPACE__ . '\check_readable', $values );
	return $values;
}

/** The old text has to pass too, or undo could not write it back. */
function check_edit( array $rule, array $path, array $texts ): void {
	if ( isset( $rule['within'] ) && 1 !== preg_match( $rule['within'], implode( '/', $path ) ) ) {
		throw forbidden();
	}
	foreach ( $texts as $text ) {
		if ( ! is_string( $text ) ) {
			throw refusal( 400, 'lit_invalid', 'Only a text can be replaced, and only by a text.' );
		}
		if ( ! $rule['accepts']( $text ) ) {
			throw filtered();
		}
	}
}

/** Each text is checked by itself, as these plugins do, because WordPress's markup filter would break the JSON. */
function write_json_post( WP_Post $post, WP_REST_Request $request ): ?array {
	if ( $request['core'] || $request['restore'] ) {
		throw forbidden();
	}
	$type  = json_types()[ $post->post_type ];
	$texts = array_map( static fn ( string $column ): string => $post->$column, COLUMNS );

	$texts['content'] = decoded_json( $post->post_content, $type['flags'] );
	foreach ( edits_of( $request['edits'] ?? array() ) as list( $path, $from, $to ) ) {
		check_edit( $type, $path, array( $from, $to ) );
		$texts = edited( $texts, $path, $from, $to );
	}
	$texts['content'] = wp_json_encode( $texts['content'], $type['flags'] );
	if ( ! $request['rehearse'] ) {
		save_unfiltered( $post, wp_slash( array_combine( COLUMNS, $texts ) ) );
	}
	return null;
}

/** Saves past the markup filter, so every new text in the columns has to have passed check_edit(). */
function save_unfiltered( WP_Post $post, array $columns ): void {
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
