//! Paths that are URLs, and the credentials in them.

use std::borrow::Cow;
use std::path::Path;

use percent_encoding::percent_decode_str;

/// `scheme://user_info@location?query`.
struct Url<'a> {
    scheme: &'a str,
    user_info: &'a str,
    location: &'a str,
    query: &'a str,
}

impl Url<'_> {
    /// More lenient than a client is, so that even a malformed URL keeps its secrets: a password may hold any sign.
    fn of(path: &Path) -> Option<Url<'_>> {
        let (scheme, rest) = path.to_str()?.split_once("://")?;
        let has_password = |at: &usize| {
            let (user, after) = rest[..*at].split_once(':').unwrap_or(("/", ""));
            let is_port = after.split_once('/').is_some_and(|(port, _)| port.parse::<u16>().is_ok());
            !user.contains(['/', '?']) && !is_port
        };
        let authority = &rest[..rest.find(['/', '?']).unwrap_or(rest.len())];
        let at = authority.rfind('@').or_else(|| rest.find('@').filter(has_password));
        let (user_info, rest) = at.map_or(("", rest), |at| (&rest[..at], &rest[at + 1..]));
        let (location, query) = rest.split_once(['?', '#']).unwrap_or((rest, ""));
        Some(Url { scheme, user_info, location, query })
    }
}

pub(in crate::io) fn is_http(path: &Path) -> bool {
    Url::of(path).is_some_and(|url| ["http", "https"].iter().any(|scheme| url.scheme.eq_ignore_ascii_case(scheme)))
}

/// The part of a path or URL whose extension names the format.
pub(in crate::io) fn file_name(path: &Path) -> &Path {
    Url::of(path).map_or(path, |url| Path::new(url.location))
}

/// A path as messages show it: a URL loses its user, its password and its query, where signatures and tokens travel.
///
/// ```
/// let shown = gawky::redacted("https://me:secret@example.org/a.root?token=x".as_ref());
/// assert_eq!(shown.to_str(), Some("https://example.org/a.root"));
/// ```
pub fn redacted(path: &Path) -> Cow<'_, Path> {
    Url::of(path).map_or(path.into(), |url| Cow::Owned(format!("{}://{}", url.scheme, url.location).into()))
}

/// A message without the credentials of a URL, in whole or in part, escaped or not.
pub(super) fn without_secrets(message: &str, path: &Path) -> String {
    /// A shorter value in a query is a setting, such as `1`, and hiding it would garble the message.
    const MIN_TOKEN_LENGTH: usize = 6;
    let Some(Url { user_info, query, .. }) = Url::of(path) else { return message.into() };
    let password = user_info.split_once(':').map_or("", |(_, password)| password);
    let values = query.split('&').filter_map(|pair| pair.split_once('=')).map(|(_, value)| value);
    let secrets =
        [user_info, query, password].into_iter().chain(values.filter(|value| value.len() >= MIN_TOKEN_LENGTH));
    secrets.filter(|secret| !secret.is_empty()).fold(message.into(), |message: String, secret| {
        message.replace(secret, "***").replace(&*percent_decode_str(secret).decode_utf8_lossy(), "***")
    })
}
