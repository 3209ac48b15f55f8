//! The words of logging in and signing up.

use super::Spelling;
use super::spelling::letters;

/// Anywhere in the path or name of an operation, these say that it logs in.
pub const LOGIN_WORDS: &[&str] = &["login", "signin", "logon", "authenticate"];

/// As the last word of a path, these suggest a login.
pub const LOGIN_NOUNS: &[&str] = &[
    "token",
    "tokens",
    "session",
    "sessions",
    "auth",
    "authentication",
    "authorize",
    "jwt",
    "oauth",
];

/// Anywhere in the path or name of an operation, these say that it signs up.
pub const SIGN_UP_WORDS: &[&str] = &["register", "signup", "registration"];

/// Collections to which a POST may be a sign-up.
pub const ACCOUNT_NOUNS: &[&str] =
    &["user", "users", "account", "accounts", "customer", "customers", "member", "members"];

/// Operations that may take a name and a password, yet neither log in nor sign up.
pub const OTHER_BUSINESS: &[&str] =
    &["reset", "forgot", "change", "verify", "confirm", "logout", "invite", "delete"];

/// Fields that say who logs in.
const IDENTITY_NAMES: &[&str] = &[
    "user",
    "login",
    "loginid",
    "loginname",
    "name",
    "userid",
    "identifier",
    "identity",
    "account",
    "nickname",
    "handle",
];

/// Other words for a password, which count only at the end of a name.
const PASSWORD_ENDINGS: &[&str] = &["passwd", "pwd", "passphrase", "secret"];

/// After `password`, these name something that only goes with one.
const BESIDE_A_PASSWORD: &[&str] = &["id", "token"];

pub fn is_email_name(field: &str) -> bool {
    let field = letters(field);
    field.ends_with("mail") || field == "emailaddress"
}

pub fn is_identity_name(field: &str) -> bool {
    let name = letters(field);
    is_email_name(field) || name.contains("username") || IDENTITY_NAMES.contains(&&*name)
}

/// Whether a secret of this name is a password rather than a token or a key.
pub fn may_be_password(field: &str) -> bool {
    let name = letters(field);
    name.contains("pass") || name.contains("pwd")
}

/// Whether a value made up for this field had better be a strong password.
pub fn takes_password(name: &Spelling) -> bool {
    let singular = name.last().strip_suffix('s').unwrap_or(name.last());
    let is = |endings: &[&str]| name.ends_in(endings) || endings.contains(&singular);
    is(PASSWORD_ENDINGS) || name.has_any(&["password"]) && !is(BESIDE_A_PASSWORD)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fields_that_say_who_logs_in_are_known() {
        for (field, is_email, is_identity) in [
            ("E-Mail", true, true),
            ("email_address2", true, true),
            ("usernameOrPhone", false, true),
            ("login_id", false, true),
            ("firstName", false, false),
        ] {
            assert_eq!(
                (is_email_name(field), is_identity_name(field)),
                (is_email, is_identity),
                "{field}"
            );
        }
    }

    #[test]
    fn passwords_are_told_from_their_neighbours() {
        for (field, may_be, takes) in [
            ("passwordConfirmation", true, true),
            ("user_pwd", true, true),
            ("pass_phrase", true, true),
            ("clientSecrets", false, true),
            ("password_reset_token", true, false),
            ("apiKey", false, false),
        ] {
            assert_eq!(
                (may_be_password(field), takes_password(&Spelling::of(field))),
                (may_be, takes),
                "{field}"
            );
        }
    }
}
