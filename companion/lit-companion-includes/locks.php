<?php
/**
 * The database's lock on a row, and a person's lock on a post.
 *
 * @package Lit_Companion
 */

declare( strict_types = 1 );

namespace Lit_Companion;

use WP_Post;

defined( 'ABSPATH' ) || exit;

/**
 * Runs a write while its row is locked, so that each of simultaneous writers sees what the one before has stored.
 *
 * The transaction only holds the lock. It is never rolled back, since caches and mail could not follow.
 *
 * @param string   $select A prepared SELECT with FOR UPDATE.
 * @param callable $forget Drops the row from the object cache, which others may fill with the old bytes until the commit.
 * @param callable $write  Compares and writes.
 * @return mixed What that returns.
 */
function with_locked_row( string $select, callable $forget, callable $write ) {
	global $wpdb;
	$finish = static function () use ( $forget ): void {
		unlock();
		$forget();
	};
	add_action( 'shutdown', $finish, PHP_INT_MIN ); // A hook may end the request.
	$wpdb->query( 'START TRANSACTION' );
	try {
		$wpdb->query( $select ); // phpcs:ignore WordPress.DB -- The caller has prepared it.
		require_database();
		$forget();
		return $write();
	} finally {
		remove_action( 'shutdown', $finish, PHP_INT_MIN );
		$finish();
	}
}

/** Releases the row's lock. Outside a transaction it does nothing. */
function unlock(): void {
	global $wpdb;
	$wpdb->query( 'COMMIT' );
}

/** Releases the lock as soon as the post's row is stored, so that plugins' hooks cannot deadlock with another save. */
function unlock_once_saved( int $id ): void {
	$unlock = static function ( $saved ) use ( $id ): void {
		if ( $id === (int) $saved ) {
			unlock();
			wp_cache_delete( $id, 'posts' );
		}
	};
	add_action( 'clean_post_cache', $unlock, PHP_INT_MIN );
}

/** A failed query would otherwise read as an empty result. */
function require_database(): void {
	global $wpdb;
	if ( $wpdb->last_error ) {
		throw refusal( 503, 'lit_database', 'The database did not answer.' );
	}
}

/** Who has the post open. Unlike wp_check_post_lock(), it counts the caller, whose editor would also save over a change. */
function editor_of( WP_Post $post ): ?string {
	$lock = explode( ':', (string) ( get_post_meta( $post->ID )['_edit_lock'][0] ?? '' ) );
	$user = get_userdata( (int) ( $lock[1] ?? 0 ) );
	// phpcs:ignore WordPress.NamingConventions.PrefixAllGlobals -- This is core's filter.
	return $user && (int) $lock[0] > time() - (int) apply_filters( 'wp_check_post_lock_window', 150 ) ? $user->display_name : null;
}
