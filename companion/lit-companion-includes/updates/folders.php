<?php
/**
 * Folders on the disk. The rescue uses this before WordPress has loaded its own file functions.
 *
 * @package Lit_Companion
 */

declare( strict_types = 1 );

namespace Lit_Companion;

defined( 'ABSPATH' ) || exit;

// A file that begins so gives a visitor nothing, whatever the web server makes of .htaccess.
const NOT_FOUND_LINE = "<?php http_response_code( 404 ); __halt_compiler();\n";

/** Where updates are prepared and old files are kept. */
function update_folder(): string {
	return WP_CONTENT_DIR . '/lit-companion-updates';
}

/** The names in a folder. */
function names_in( string $folder ): array {
	return is_dir( $folder ) ? array_diff( scandir( $folder ) ?: array(), array( '.', '..' ) ) : array();
}

/** The paths below a folder, each parent before its children. Links are not followed. */
function paths_in( string $folder, string $below = '' ): iterable {
	foreach ( names_in( "$folder/$below" ) as $name ) {
		yield "$below$name";
		if ( ! is_link( "$folder/$below$name" ) && is_dir( "$folder/$below$name" ) ) {
			yield from paths_in( $folder, "$below$name/" );
		}
	}
}

/** Deletes a file, a link or a whole folder. */
function remove_path( string $path ): void {
	if ( is_link( $path ) || is_file( $path ) ) {
		unlink( $path );
	} elseif ( is_dir( $path ) ) {
		is_writable( $path ) || chmod( $path, 0700 );
		foreach ( names_in( $path ) as $name ) {
			remove_path( "$path/$name" );
		}
		rmdir( $path );
	}
}

/** Writes a draft and renames it, so that no request ever reads half of the file. */
function write_whole( string $file, string $content ): bool {
	$draft = update_folder() . '/draft-' . bin2hex( random_bytes( 16 ) );
	return strlen( $content ) === file_put_contents( $draft, $content ) && rename( $draft, $file );
}

/** Whether this script may make PHP forget compiled code. */
function can_recompile(): bool {
	$only = (string) ini_get( 'opcache.restrict_api' );
	return function_exists( 'opcache_invalidate' ) && ( '' === $only || 0 === stripos( (string) realpath( $_SERVER['SCRIPT_FILENAME'] ), $only ) );
}

/** For how long PHP may go on running files that were replaced. */
function seconds_of_old_code(): int {
	$is_on = static fn ( string $setting ): bool => filter_var( ini_get( $setting ), FILTER_VALIDATE_BOOLEAN );
	if ( ! $is_on( 'opcache.enable' ) || can_recompile() ) {
		return 0;
	}
	return $is_on( 'opcache.validate_timestamps' ) ? (int) ini_get( 'opcache.revalidate_freq' ) + 1 : PHP_INT_MAX;
}

/** Makes PHP forget the compiled code of a folder that was replaced. */
function recompile( string $folder ): void {
	clearstatcache( true );
	foreach ( can_recompile() ? paths_in( $folder ) : array() as $path ) {
		if ( '.php' === substr( $path, -4 ) ) {
			opcache_invalidate( "$folder/$path", true );
		}
	}
}
