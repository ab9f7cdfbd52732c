<?php
/**
 * The routes. Sites are updated by hand, so lit/v1 may gain routes and keys, but never lose or change one.
 *
 * @package Lit_Companion
 */

declare( strict_types = 1 );

namespace Lit_Companion;

use WP_Error;
use WP_REST_Request;
use WP_REST_Response;

defined( 'ABSPATH' ) || exit;

require_once __DIR__ . '/class-refusal.php';
require_once __DIR__ . '/allow-lists.php';
require_once __DIR__ . '/caches.php';
require_once __DIR__ . '/locks.php';
require_once __DIR__ . '/reading.php';
require_once __DIR__ . '/theme.php';
require_once __DIR__ . '/translations.php';
require_once __DIR__ . '/updates/routes.php';
require_once __DIR__ . '/values.php';
require_once __DIR__ . '/writing.php';

/** Each callback also checks the caller's right to every item that it touches. */
function register_routes(): void {
	$id   = array(
		'type'    => 'integer',
		'minimum' => 1,
	);
	$text = array( 'type' => 'string' );
	$flag = array( 'type' => 'boolean' );
	$must = array( 'required' => true );

	$read  = array(
		'types'   => list_of( $text, 300 ) + $must,
		'include' => list_of( $id, 100 ),
		'before'  => $id,
		'view'    => $text + array( 'enum' => array( 'edit', 'search' ) ),
	);
	$edit  = array(
		'edits'    => list_of( array( 'type' => 'object' ), 5000 ),
		'rehearse' => $flag, // Only check.
	);
	$write = $edit + array(
		'if'      => array(
			'type'                 => 'object',
			'additionalProperties' => $text,
		),
		'restore' => $flag,
		'core'    => array( 'type' => 'object' ),
	);
	$css   = array_fill_keys( array( 'theme', 'if', 'css' ), $text + $must );

	route( 'GET', 'status', 'may_edit_something', 'read_status' );
	route( 'GET', 'posts', 'may_edit_something', 'read_posts', $read );
	route( 'POST', 'posts/(?P<id>[0-9]+)', 'may_edit_something', 'write_post', $write );
	route( 'GET', 'options', 'may_customize', 'read_options' );
	route( 'POST', 'options', 'may_write_options', 'write_option', $edit + array( 'name' => $text + $must ) );
	route( 'GET', 'css', 'may_edit_css', 'read_css' );
	route( 'POST', 'css', 'may_edit_css', 'write_css', $css );
	route( 'POST', 'caches', 'may_edit_something', 'clear_caches', array( 'urls' => list_of( $text, 50 ) ) );
	register_update_routes();
	add_filter( 'rest_namespace_index', __NAMESPACE__ . '\with_version' );
}

/**
 * WordPress's public list of these routes names the version, so that an operator can check all sites without a login.
 *
 * @param mixed $index A response, unless another filter has made something else of it.
 * @return mixed
 */
function with_version( $index ) {
	if ( $index instanceof WP_REST_Response && 'lit/v1' === ( $index->get_data()['namespace'] ?? '' ) ) {
		$index->set_data( $index->get_data() + array( 'version' => VERSION ) );
	}
	return $index;
}

/** The permission and the callback are functions of this namespace. */
function route( string $method, string $path, string $permission, string $callback, array $args = array() ): void {
	$answer = static function ( WP_REST_Request $request ) use ( $callback ) {
		try {
			return call_user_func( __NAMESPACE__ . "\\$callback", $request );
		} catch ( Refusal $refusal ) {
			return $refusal->error;
		}
	};
	$route  = array(
		'methods'             => $method,
		'permission_callback' => __NAMESPACE__ . "\\$permission",
		'callback'            => $answer,
		'args'                => $args,
	);
	register_rest_route( 'lit/v1', $path, $route );
}

/** The schema of a list. */
function list_of( array $entry, int $most ): array {
	return array(
		'type'     => 'array',
		'items'    => $entry,
		'maxItems' => $most,
	);
}

/** GET status. */
function read_status(): array {
	return array(
		'version' => VERSION,
		'updates' => may_see_updates(),
		'types'   => (object) array_map( static fn ( array $type ): bool => $type['may_list'](), json_types() ),
	);
}

/** An error of the companion's own. Throwing it ends the request. */
function refusal( int $status, string $code, string $message, array $data = array() ): Refusal {
	return new Refusal( new WP_Error( $code, $message, array( 'status' => $status ) + $data ) );
}

/** It says the same of what is missing and of what is closed, so that a caller cannot tell which posts exist. */
function forbidden(): Refusal {
	return refusal( 403, 'lit_forbidden', 'This account may not edit that, or it does not exist.' );
}

/** For a write whose condition does not hold. */
function changed(): Refusal {
	return refusal( 409, 'lit_changed', 'It has changed since it was read.' );
}
