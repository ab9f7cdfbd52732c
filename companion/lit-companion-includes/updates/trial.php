<?php
/**
 * An update is on trial until the gateway accepts it. Meanwhile a must-use file runs guard_trial() before any plugin.
 *
 * WordPress's maintenance mode would shut that out, so it is never entered. The folders are swapped by two renames instead.
 *
 * @package Lit_Companion
 */

declare( strict_types = 1 );

namespace Lit_Companion;

defined( 'ABSPATH' ) || exit;

require_once __DIR__ . '/folders.php';

const TRIAL_SECONDS = 600;
// The phases. A trial that is found MOVING while nobody holds the lock was cut off.
const PREPARED  = 'prepared';
const MOVING    = 'moving';
const INSTALLED = 'installed';

/** Its name begins with 0, because must-use files load in the order of their names. */
function rescue_file(): string {
	return WPMU_PLUGIN_DIR . '/0-lit-rescue.php';
}

/** The trial's record is read as data and never included, since PHP might run an old compiled copy. */
function trial_file(): string {
	return update_folder() . '/trial.php';
}

/** The site has one at most. Its `work` folder has the `new` files until they are installed, and then the `old` ones. */
function current_trial(): ?array {
	clearstatcache();
	$stored = is_file( trial_file() ) ? (string) file_get_contents( trial_file() ) : '';
	$trial  = json_decode( (string) substr( $stored, strlen( NOT_FOUND_LINE ) ), true );
	return is_array( $trial ) ? $trial : null;
}

/** Stores the trial in a phase. Each phase gets the whole of TRIAL_SECONDS anew. */
function save_trial( array $trial, string $phase ): bool {
	$trial['phase']   = $phase;
	$trial['expires'] = time() + TRIAL_SECONDS;
	return write_whole( trial_file(), NOT_FOUND_LINE . json_encode( $trial ) );
}

/** Deletes the trial's record and work folder, and so its old files unless they are back in place. */
function end_trial( array $trial ): void {
	remove_path( trial_file() );
	remove_path( rescue_file() );
	remove_path( $trial['work'] );
}

/**
 * Only one request at a time moves files. A process that is killed loses the lock.
 *
 * @return mixed What the work returns, or null without the lock.
 */
function with_update_lock( callable $work, bool $waits = true ) {
	$lock = is_dir( update_folder() ) ? fopen( update_folder() . '/lock', 'c' ) : false;
	try {
		return $lock && flock( $lock, $waits ? LOCK_EX : LOCK_EX | LOCK_NB ) ? $work() : null;
	} finally {
		$lock && fclose( $lock );
	}
}

/** For the holder of the lock. It can be cut off at any point and run again. */
function take_back( array $trial ): bool {
	list( 'live' => $live, 'work' => $work ) = $trial;
	ignore_user_abort( true );
	if ( is_dir( "$work/old" ) ) {
		save_trial( $trial, MOVING );
		if ( ( file_exists( $live ) && ! rename( $live, "$work/" . uniqid( 'refused-' ) ) ) || ! rename( "$work/old", $live ) ) {
			return false;
		}
	}
	if ( PREPARED !== $trial['phase'] ) {
		recompile( $live );
	}
	end_trial( $trial );
	return true;
}

/** Whether nobody will go on with it. Only the holder of the lock can be sure. */
function is_abandoned( ?array $trial ): bool {
	return ! $trial || MOVING === $trial['phase'] || time() >= $trial['expires'];
}

/** For the holder of the lock. */
function end_abandoned_trial(): void {
	$trial = current_trial();
	if ( is_abandoned( $trial ) ) {
		$trial ? take_back( $trial ) : remove_path( rescue_file() );
	}
}

/** The must-use file calls this in every request. */
function guard_trial(): void {
	$trial = current_trial();
	if ( is_abandoned( $trial ) ) {
		is_dir( update_folder() ) ? with_update_lock( __NAMESPACE__ . '\end_abandoned_trial', (bool) $trial ) : remove_path( rescue_file() );
		$trial = current_trial();
	}
	if ( isset( $_POST['lit_rescue'] ) ) {
		answer_rescue( $_POST['lit_rescue'] );
	}
	if ( ! $trial ) {
		return;
	}
	add_filter( 'automatic_updater_disabled', '__return_true', PHP_INT_MAX );
	// This tells the gateway that no cache has answered in WordPress's place.
	if ( isset( $_GET['_lit'] ) && ! headers_sent() ) {
		header( "X-Lit-Trial: {$trial['phase']}" );
	}
	if ( INSTALLED === $trial['phase'] ) {
		// A cache that the gateway cannot clear must not keep what a bad version has made.
		headers_sent() || header( 'Cache-Control: no-store' );
		register_shutdown_function( __NAMESPACE__ . '\note_fatal_error', $trial );
	}
}

/**
 * The companion's only answer without a login. The request gives nothing but the token, of which the site has only the hash.
 *
 * @param mixed $token As it was posted.
 */
function answer_rescue( $token ): void {
	$opens  = static fn ( ?array $trial ): bool => $trial && is_string( $token ) && time() < $trial['expires']
		&& hash_equals( $trial['rescue'], hash( 'sha256', $token ) );
	$rescue = static function () use ( $opens ): ?array {
		$trial = current_trial();
		if ( ! $opens( $trial ) ) {
			return null;
		}
		$error = is_file( "{$trial['work']}/error" ) ? file_get_contents( "{$trial['work']}/error" ) : '';
		return array( 'rescue' => take_back( $trial ) ? 'restored' : 'failed' ) + compact( 'error' );
	};
	// A stranger never gets as far as the lock. The status is 200 even then, since hosts replace the pages of errors.
	$answer = $opens( current_trial() ) ? with_update_lock( $rescue ) : null;
	if ( ! headers_sent() ) {
		header( 'Content-Type: application/json' );
		header( 'Cache-Control: no-store' );
	}
	echo json_encode( $answer ?? array( 'rescue' => 'refused' ), JSON_INVALID_UTF8_SUBSTITUTE );
	exit;
}

/** Visitors get only a general page. The first error itself is evidence for whoever has the token. */
function note_fatal_error( array $trial ): void {
	$error = error_get_last();
	$file  = "{$trial['work']}/error";
	$fatal = array( E_ERROR, E_PARSE, E_COMPILE_ERROR, E_USER_ERROR, E_RECOVERABLE_ERROR );
	if ( $error && in_array( $error['type'], $fatal, true ) && is_dir( $trial['work'] ) && ! file_exists( $file ) ) {
		$message = preg_replace( '/ in \S+:\d+$/', '', explode( "\n", substr( $error['message'], 0, 1000 ) )[0] );
		file_put_contents( $file, "$message (" . basename( $error['file'] ) . ", {$error['line']})" );
	}
}
