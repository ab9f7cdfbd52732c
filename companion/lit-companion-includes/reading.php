<?php
/**
 * GET posts: stored bytes, in pages.
 *
 * @package Lit_Companion
 */

declare( strict_types = 1 );

namespace Lit_Companion;

use WP_Post;
use WP_REST_Request;

defined( 'ABSPATH' ) || exit;

const PAGE_POSTS = 1000;
const PAGE_BYTES = 5000000;
const COLUMNS    = array(
	'title'   => 'post_title',
	'content' => 'post_content',
	'excerpt' => 'post_excerpt',
);

/** Lists posts by falling id. `next` is the `before` of the following page. */
function read_posts( WP_REST_Request $request ): array {
	$types = array_values( array_filter( $request['types'], __NAMESPACE__ . '\may_list' ) );
	$sizes = $types ? sizes_of_posts( $types, $request['include'] ?? array(), $request['before'] ?? PHP_INT_MAX ) : array();
	$ids   = array();
	$bytes = 0;
	foreach ( $sizes as $size ) {
		// In whole kilobytes, so that where a page ends gives away the length of no closed post or secret.
		$bytes += 1024 * (int) ceil( $size->bytes / 1024 );
		if ( $ids && $bytes > PAGE_BYTES ) {
			break;
		}
		$ids[] = (int) $size->ID;
	}
	_prime_post_caches( $ids, false, true );
	$rows   = array();
	$closed = array();
	foreach ( array_filter( array_map( 'get_post', $ids ) ) as $post ) {
		if ( may_edit( $post ) ) {
			$rows[] = row_of( $post, 'search' === $request['view'] );
		} elseif ( ! $request['include'] && ( 'publish' === $post->post_status || ! isset( json_types()[ $post->post_type ] ) ) ) {
			$closed[] = $post->post_type; // Core's route counts these too, and a search has to say that it left them out.
		}
	}
	$has_more = count( $ids ) < count( $sizes ) || PAGE_POSTS === count( $sizes );
	return array(
		'types'  => $types,
		'posts'  => $rows,
		'closed' => (object) array_count_values( $closed ),
		'next'   => $has_more ? end( $ids ) : null,
	);
}

/** The sizes come first, so that a page of large posts does not exhaust PHP's memory. The trash is listed only by id. */
function sizes_of_posts( array $types, array $ids, int $before ): array {
	global $wpdb;
	// Others' posts count only for a caller who may edit them, since where a page ends would give their sizes away.
	$of_all   = array_filter( $types, static fn ( string $type ): bool => isset( json_types()[ $type ] ) || current_user_can( get_post_type_object( $type )->cap->edit_others_posts ) );
	$of_types = implode( ',', array_fill( 0, count( $types ), '%s' ) );
	$chosen   = $ids ? 'ID IN (' . implode( ',', array_map( 'intval', $ids ) ) . ')' : "post_status <> 'trash'";
	// phpcs:disable WordPress.DB -- The two variables hold only placeholders and whole numbers.
	$sizes = $wpdb->get_results(
		$wpdb->prepare(
			"SELECT ID, LENGTH(post_content) + LENGTH(post_excerpt) + LENGTH(post_content_filtered)
				+ (SELECT COALESCE(SUM(LENGTH(meta_value)), 0) + 400 * COUNT(*) FROM $wpdb->postmeta WHERE post_id = ID) AS bytes
			FROM $wpdb->posts JOIN (
				SELECT ID FROM $wpdb->posts
				WHERE post_type IN ($of_types) AND (post_author = %d OR FIND_IN_SET(post_type, %s))
					AND post_status <> 'auto-draft' AND $chosen AND ID < %d ORDER BY ID DESC LIMIT %d
			) AS page USING (ID) ORDER BY ID DESC",
			array_merge( $types, array( get_current_user_id(), implode( ',', $of_all ), $before, PAGE_POSTS ) )
		)
	);
	// phpcs:enable
	require_database();
	return $sizes;
}

/** A row for a search also has the meta that core's route gives, and lacks what only an edit needs. */
function row_of( WP_Post $post, bool $is_for_search ): array {
	$withheld   = false;
	$unreadable = array();
	$row        = array(
		'id'     => $post->ID,
		'type'   => $post->post_type,
		'status' => $post->post_status,
	);
	foreach ( columns_of( $post ) as $name => $column ) {
		$row[ $name ] = is_utf8( $post->$column ) ? $post->$column : null;
		$withheld     = $withheld || null === $row[ $name ];
	}
	$json = json_types()[ $post->post_type ] ?? null;
	if ( $json ) {
		$row['name'] = $json['name']( $post );
		try {
			$row['content'] = visible( decoded_json( $post->post_content, $json['flags'] ), $withheld );
		} catch ( Refusal $refusal ) {
			$row['content'] = null;
			$unreadable[]   = 'content';
		}
	}

	$meta   = (array) get_post_meta( $post->ID ); // Without a key, WordPress unserializes nothing.
	$closed = array();
	foreach ( $json ? array() : closed_meta( $post, $meta ) as $key => $rule ) {
		$is_hidden = false;
		try {
			$value = visible( array( $key => meta_value( $meta, (string) $key ) ), $is_hidden );
		} catch ( Refusal $refusal ) {
			$unreadable[] = (string) $key;
			continue;
		}
		$withheld = $withheld || $is_hidden;
		if ( isset( $value->$key ) || ( ! $is_hidden && ! isset( $meta[ $key ] ) ) ) {
			$closed[ $key ] = array( 'value' => $value->$key ?? null );
			if ( ! $is_for_search ) {
				$closed[ $key ] += array( 'writable' => isset( $rule['accepts'] ) ) + ( $rule['about'] ?? array() );
			}
		}
	}
	$row['meta'] = (object) $closed;

	if ( $is_for_search ) {
		$row['open_meta'] = $json ? null : open_meta( $post, $meta, $withheld );
		// ACF's route also gives the fields that an import has stored without their keys.
		$withheld = $withheld || array_filter( array_keys( array_diff_key( $meta, $closed ) ), __NAMESPACE__ . '\is_acf_name' );
	} else {
		$row['modified']     = mysql_to_rfc3339( $post->post_modified );
		$row['open_by']      = editor_of( $post );
		$row['translations'] = translations_of( $post );
	}
	return $row + compact( 'withheld', 'unreadable' );
}

/** The columns that core's route shows of this type. A plugin may keep anything in the others. */
function columns_of( WP_Post $post ): array {
	static $by_type = array();
	if ( isset( json_types()[ $post->post_type ] ) ) {
		return COLUMNS;
	}
	$type                     = get_post_type_object( $post->post_type );
	$by_type[ $type->name ] ??= array_intersect_key( COLUMNS, $type->get_rest_controller()->get_item_schema()['properties'] ?? array() );
	return $by_type[ $type->name ];
}

/**
 * WordPress would write to all rows of a key, so a key with several is refused.
 *
 * @return mixed Null if the post does not have the key.
 */
function meta_value( array $meta, string $key ) {
	if ( isset( $meta[ $key ] ) && ( 1 !== count( $meta[ $key ] ) || ! is_string( $meta[ $key ][0] ) ) ) {
		throw unreadable();
	}
	return isset( $meta[ $key ] ) ? decoded( $meta[ $key ][0] ) : null;
}

/** The meta that core's route gives as it is stored. For any other that it gives, `withheld` sends the reader there. */
function open_meta( WP_Post $post, array $meta, bool &$withheld ): object {
	static $by_type                = array();
	$by_type[ $post->post_type ] ??= array_merge( get_registered_meta_keys( 'post' ), get_registered_meta_keys( 'post', $post->post_type ) );

	$open = array();
	foreach ( post_type_supports( $post->post_type, 'custom-fields' ) ? array_intersect_key( $by_type[ $post->post_type ], $meta ) : array() as $key => $args ) {
		if ( empty( $args['show_in_rest'] ) ) {
			continue;
		}
		$schema = rest_default_additional_properties_to_false( ( $args['show_in_rest']['schema'] ?? array() ) + array( 'type' => $args['type'] ) );
		$is_raw = ! isset( $args['show_in_rest']['prepare_callback'] ) && in_array( 'edit', $schema['context'] ?? array( 'edit' ), true );
		try {
			$values = array_map( __NAMESPACE__ . '\decoded', array_filter( $meta[ $key ], 'is_string' ) );
		} catch ( Refusal $refusal ) {
			$is_raw = false;
		}
		if ( $is_raw && ! array_filter( $values, static fn ( $value ): bool => '' !== $value && is_wp_error( rest_validate_value_from_schema( $value, $schema ) ) ) ) {
			$open[ $key ] = $args['single'] ? array_slice( $values, 0, 1 ) : $values;
		} else {
			$withheld = true;
		}
	}
	return visible( $open, $withheld );
}
