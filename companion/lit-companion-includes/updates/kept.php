<?php
/**
 * The files that an update replaced, for undo. Each version is one file that begins with NOT_FOUND_LINE, so no request can run or read its code.
 *
 * @package Lit_Companion
 */

declare( strict_types = 1 );

namespace Lit_Companion;

defined( 'ABSPATH' ) || exit;

require_once __DIR__ . '/trial.php';

const KEEP_DAYS = 14;

/** What the names of a version's kept files begin with. The rest is random. */
function kept_prefix( string $type, string $id ): string {
	return 'kept-' . md5( "$type/$id" ) . '-';
}

/** The files of a plugin or theme that have not expired, by version. */
function kept_files( string $type, string $id ): array {
	$found = array();
	foreach ( names_in( update_folder() ) as $name ) {
		if ( 0 === strpos( $name, kept_prefix( $type, $id ) ) && ! has_expired( $name ) ) {
			$found[ hex2bin( explode( '-', $name )[2] ) ] = update_folder() . "/$name";
		}
	}
	return $found;
}

/** Whether a kept file is older than KEEP_DAYS. */
function has_expired( string $name ): bool {
	return filemtime( update_folder() . "/$name" ) + KEEP_DAYS * DAY_IN_SECONDS <= time();
}

/** Takes the packed old files out of a trial's work folder. */
function keep( array $trial ): bool {
	$earlier = kept_files( $trial['type'], $trial['id'] )[ $trial['from'] ] ?? null;
	$name    = kept_prefix( $trial['type'], $trial['id'] ) . bin2hex( $trial['from'] ) . '-' . bin2hex( random_bytes( 16 ) ) . '.php';
	sweep_in( KEEP_DAYS * DAY_IN_SECONDS );
	return rename( "{$trial['work']}/packed.php", $earlier ?? update_folder() . "/$name" );
}

/** WordPress drops an event that is within ten minutes of the same one, so each comes that much later. */
function sweep_in( int $seconds ): void {
	wp_schedule_single_event( time() + $seconds + 11 * MINUTE_IN_SECONDS, 'lit_companion_sweep' );
}

/** For the holder of the lock: deletes what has expired, and what a killed request has left. */
function sweep(): void {
	end_abandoned_trial();
	$in_use = basename( current_trial()['work'] ?? '' );
	foreach ( names_in( update_folder() ) as $name ) {
		$sort = explode( '-', $name )[0];
		if ( 'kept' === $sort ? has_expired( $name ) : in_array( $sort, array( 'work', 'draft' ), true ) && $name !== $in_use ) {
			remove_path( update_folder() . "/$name" );
		}
	}
}

/** Runs when the companion is deactivated, since nothing would delete the files later. */
function remove_update_files(): void {
	with_update_lock(
		static function (): void {
			$trial = current_trial();
			if ( ! $trial || take_back( $trial ) ) {
				remove_path( rescue_file() );
				remove_path( update_folder() );
			}
		}
	);
	wp_unschedule_hook( 'lit_companion_sweep' );
}

/** Each entry is a line with its sort, path, mode, time and size, and then its bytes. Not every host has a zip library. */
function pack_folder( string $folder, string $file ): bool {
	$packed = fopen( $file, 'xb' );
	$put    = static fn ( string $bytes ): bool => strlen( $bytes ) === fwrite( $packed, $bytes );
	if ( ! $packed || ! $put( NOT_FOUND_LINE ) ) {
		return false;
	}
	foreach ( paths_in( $folder ) as $path ) {
		$sort = filetype( "$folder/$path" );
		$stat = lstat( "$folder/$path" );
		$link = 'link' === $sort ? (string) readlink( "$folder/$path" ) : '';
		$size = 'file' === $sort ? $stat['size'] : strlen( $link );
		if ( ! $put( implode( ' ', array( $sort, rawurlencode( $path ), $stat['mode'] & 0777, $stat['mtime'], $size ) ) . "\n$link" ) ) {
			return false;
		}
		if ( 'link' !== $sort && ! is_readable( "$folder/$path" ) ) {
			return false;
		}
		if ( 'file' === $sort && ! copy_bytes( fopen( "$folder/$path", 'rb' ), $packed, $size ) ) {
			return false;
		}
	}
	return $put( "end\n" ) && fclose( $packed );
}

/** Reverses pack_folder(). It returns false unless the file is whole. */
function unpack_folder( string $file, string $folder ): bool {
	$packed = fopen( $file, 'rb' );
	if ( ! $packed || NOT_FOUND_LINE !== fgets( $packed ) || ! wp_mkdir_p( $folder ) ) {
		return false;
	}
	for ( $line = fgets( $packed ); "end\n" !== $line; $line = fgets( $packed ) ) {
		if ( ! preg_match( '/^(dir|file|link) (\S+) (\d+) (-?\d+) (\d+)\n/', (string) $line, $entry ) ) {
			return false;
		}
		$path = "$folder/" . rawurldecode( $entry[2] );

		list( $mode, $time, $size ) = array_map( 'intval', array_slice( $entry, 3 ) );
		if ( 'link' === $entry[1] ) {
			$is_made = function_exists( 'symlink' ) && symlink( (string) fread( $packed, $size ), $path );
		} elseif ( 'dir' === $entry[1] ) {
			$is_made = mkdir( $path ) && chmod( $path, $mode | 0700 );
		} else {
			$is_made = copy_bytes( $packed, fopen( $path, 'xb' ), $size ) && chmod( $path, $mode ) && touch( $path, $time );
		}
		if ( ! $is_made ) {
			return false;
		}
	}
	return true;
}

/**
 * Copies exactly `$size` bytes, or returns false.
 *
 * @param resource|false $from An open file.
 * @param resource|false $to   An open file.
 */
function copy_bytes( $from, $to, int $size ): bool {
	for ( $left = $size; $from && $to && $left > 0; $left -= strlen( $bytes ) ) {
		$bytes = (string) fread( $from, min( $left, 1 << 20 ) );
		if ( '' === $bytes || strlen( $bytes ) !== fwrite( $to, $bytes ) ) {
			return false;
		}
	}
	return $from && $to;
}
