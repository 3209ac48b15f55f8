//! Strings of the kinds that APIs parse. Hosts, mailboxes and addresses are reserved ones.

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use fastrand::Rng;
use jiff::Timestamp;

use super::tuning::LONG_DURATIONS;

/// Reserved for documentation, and accepted by validators that refuse `.test`.
pub const DOMAIN: &str = "example.com";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextFormat {
    /// A moment, in the notation of `strftime`.
    Moment(&'static str),
    /// One of some words, with spaces between.
    OneOf(&'static str),
    Digits(usize),
    Hex(usize),
    /// With the dot of the root at its end.
    AbsoluteDomain,
    Base64,
    Base64Url,
    Cidr,
    Color,
    Cron,
    Decimal,
    Duration,
    Email,
    FileName,
    Hostname,
    Integer,
    Ipv4,
    Ipv6,
    Json,
    Mac,
    /// A URL that takes no name server.
    NumericUrl,
    Password,
    Path,
    PersonName,
    Phone,
    SshKey,
    Ulid,
    UpperCase,
    Url,
    Uuid,
    Version,
    Word,
}

/// When a moment lies. The years are fixed, so that a seed gives the same requests on any day.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Era {
    Birth,
    Past,
    Future,
}

impl Era {
    /// How long each lasts.
    pub const SECONDS: i64 = 360 * 24 * 3600;

    /// In Unix time: the start of 1990, 2025 or 2036.
    pub fn start(self) -> i64 {
        match self {
            Self::Birth => 631_152_000,
            Self::Past => 1_735_689_600,
            Self::Future => 2_082_758_400,
        }
    }
}

impl TextFormat {
    pub const DATE: Self = Self::Moment("%Y-%m-%d");
    pub const DATE_TIME: Self = Self::Moment("%Y-%m-%dT%H:%M:%SZ");
    pub const HTTP_DATE: Self = Self::Moment("%a, %d %b %Y %H:%M:%S GMT");
    pub const UNIX_SECONDS: Self = Self::Moment("%s");
    pub const UNIX_MILLISECONDS: Self = Self::Moment("%s000");

    /// Case and separators do not matter.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.replace(['-', '_', ' '], "").to_ascii_lowercase();
        Some(match name.as_str() {
            "date" | "fulldate" => Self::DATE,
            "datetime" | "timestamp" | "instant" | "iso8601" | "rfc3339" => Self::DATE_TIME,
            "datetimelocal" | "localdatetime" => Self::Moment("%Y-%m-%dT%H:%M:%S"),
            "time" => Self::Moment("%H:%M:%SZ"),
            "timelocal" | "partialtime" => Self::Moment("%H:%M:%S"),
            "httpdate" | "datetimerfc1123" => Self::HTTP_DATE,
            "unixtime" | "epoch" => Self::UNIX_SECONDS,
            "duration" => Self::Duration,
            "timespan" | "datespan" => Self::Moment("%H:%M:%S"),
            "email" | "idnemail" => Self::Email,
            "hostname" | "idnhostname" | "domain" | "host" | "fqdn" => Self::Hostname,
            "url" | "uri" | "iri" | "urireference" | "uriref" | "irireference" | "uritemplate"
            | "httpurl" => Self::Url,
            "uuid" | "uuid4" | "uuidv4" | "guid" => Self::Uuid,
            "numericurl" => Self::NumericUrl,
            "ulid" => Self::Ulid,
            "absolutedomain" => Self::AbsoluteDomain,
            "uppercase" => Self::UpperCase,
            "seconds" | "googleduration" => Self::OneOf(LONG_DURATIONS),
            "sshkey" => Self::SshKey,
            "ipv4" | "ip" | "ipaddress" | "ipvanyaddress" => Self::Ipv4,
            "ipv6" => Self::Ipv6,
            "cidr" | "ipv4cidr" | "ipvanynetwork" => Self::Cidr,
            "mac" | "macaddress" => Self::Mac,
            "byte" | "bytes" | "base64" => Self::Base64,
            "base64url" => Self::Base64Url,
            "jsonpointer" | "path" => Self::Path,
            "relativejsonpointer" => Self::OneOf("0 1"),
            "regex" | "slug" | "username" => Self::Word,
            "json" | "jsonstring" => Self::Json,
            "password" => Self::Password,
            "color" | "colour" | "hexcolor" => Self::Color,
            "cron" | "crontab" => Self::Cron,
            "semver" | "version" => Self::Version,
            "phone" | "phonenumber" | "tel" | "e164" => Self::Phone,
            "int" | "integer" | "int32" | "int64" | "uint32" | "uint64" | "long" => Self::Integer,
            "decimal" | "double" | "float" | "number" => Self::Decimal,
            "snowflake" => Self::Digits(18),
            "objectid" | "bsonobjectid" => Self::Hex(24),
            "md5" => Self::Hex(32),
            "sha1" => Self::Hex(40),
            "hex" | "sha256" => Self::Hex(64),
            "timezone" | "tz" => Self::OneOf("UTC Europe/Paris America/Chicago Asia/Tokyo"),
            "currency" | "currencycode" | "iso4217" => Self::OneOf("USD EUR GBP"),
            "country" | "countrycode" | "iso3166" => Self::OneOf("US GB DE FR"),
            "language" | "languagecode" | "lang" | "iso639" => Self::OneOf("en de fr es"),
            "locale" | "bcp47" => Self::OneOf("en-US en-GB de-DE"),
            "mimetype" | "mediatype" | "contenttype" => Self::OneOf("application/json text/plain"),
            // The numbers that payment networks and banks publish for testing.
            "creditcard" | "cardnumber" => Self::OneOf("4111111111111111 5555555555554444"),
            "iban" => Self::OneOf("GB82WEST12345698765432"),
            "isbn" | "isbn13" => Self::OneOf("9780000000002 9781111111113"),
            _ => return None,
        })
    }

    /// Whether each string is one that the API has not seen, in a place where that may matter.
    pub fn is_fresh(self) -> bool {
        matches!(self, Self::Email | Self::Uuid | Self::Ulid | Self::Word | Self::PersonName)
            || matches!(
                self,
                Self::Hostname | Self::AbsoluteDomain | Self::UpperCase | Self::FileName
            )
    }

    pub fn make(self, era: Era, rng: &mut Rng) -> String {
        match self {
            Self::Moment(notation) => moment(notation, era, rng),
            Self::OneOf(words) => {
                let at = rng.usize(..words.split(' ').count());
                words.split(' ').nth(at).unwrap_or_default().to_owned()
            }
            Self::Digits(count) => digits(count, rng),
            Self::Hex(count) => hex(count, rng),
            Self::AbsoluteDomain => letters(10, rng) + "." + DOMAIN + ".",
            Self::UpperCase => letters(10, rng).to_uppercase(),
            Self::Base64 => BASE64_STANDARD.encode(letters(12, rng)),
            Self::Base64Url => BASE64_URL_SAFE_NO_PAD.encode(letters(12, rng)),
            Self::Cidr => format!("198.51.100.{}/28", rng.u8(..16) * 16),
            Self::Color => format!("#{}", hex(6, rng)),
            Self::Cron => format!("{} {} * * *", rng.u8(..60), rng.u8(..24)),
            Self::Decimal => format!("{}.{}", rng.u8(1..90), rng.u8(10..100)),
            Self::Duration => format!("PT{}H", rng.u8(1..10)),
            Self::Email => letters(10, rng) + "@" + DOMAIN,
            Self::FileName => letters(10, rng) + ".txt",
            Self::Hostname => letters(10, rng) + "." + DOMAIN,
            Self::Integer => digits(1, rng),
            Self::Ipv4 => format!("192.0.2.{}", rng.u8(1..255)),
            Self::Ipv6 => format!("2001:db8::{:x}", rng.u16(1..)),
            Self::Json => "{}".to_owned(),
            Self::Mac => format!("00:00:5e:00:53:{}", hex(2, rng)),
            Self::NumericUrl => {
                format!("https://{}/{}", Self::Ipv4.make(era, rng), letters(8, rng))
            }
            Self::Password => password(14, rng),
            Self::Path => format!("/{}", letters(8, rng)),
            Self::PersonName => format!("{}{}", rng.uppercase(), letters(8, rng)),
            // 555-0100 to 555-0199 are set aside for fiction.
            Self::Phone => {
                let area = [202, 212, 312, 415, 617][rng.usize(..5)];
                format!("+1{area}55501{:02}", rng.u8(..100))
            }
            // RFC 8709: the algorithm's name and any 32 bytes, each after its length.
            Self::SshKey => {
                let key = format!("\0\0\0\x0bssh-ed25519\0\0\0\x20{}", letters(32, rng));
                format!("ssh-ed25519 {}", BASE64_STANDARD.encode(key))
            }
            Self::Ulid => format!("01{}", hex(24, rng).to_uppercase()),
            Self::Url => ["https://", DOMAIN, "/", &letters(8, rng)].concat(),
            Self::Uuid => uuid(rng),
            Self::Version => format!("{}.{}.{}", rng.u8(1..10), rng.u8(..100), rng.u8(..100)),
            Self::Word => letters(10, rng),
        }
    }

    /// A string of just this length, if the format has a part that can be any length.
    pub fn of_length(self, length: usize, rng: &mut Rng) -> Option<String> {
        let (before, after) = match self {
            Self::Email => ("", "@a.test"),
            Self::Hostname => ("", ".test"),
            Self::Url => ("https://a.test/", ""),
            Self::Path => ("/", ""),
            Self::Word => ("", ""),
            Self::Base64 | Self::Base64Url => return Some(letters(length / 4 * 4, rng)),
            Self::Hex(_) => return Some(hex(length, rng)),
            Self::Digits(_) | Self::Integer | Self::Decimal => return Some(digits(length, rng)),
            Self::Password => return (length >= 4).then(|| password(length, rng)),
            _ => return None,
        };
        let free = length.checked_sub(before.len() + after.len())?;
        Some([before, &letters(free, rng), after].concat())
    }
}

pub fn letters(count: usize, rng: &mut Rng) -> String {
    (0..count).map(|_| char::from(b'a' + rng.u8(..26))).collect()
}

/// With no leading zero.
pub fn digits(count: usize, rng: &mut Rng) -> String {
    (0..count).map(|at| char::from(b'0' + rng.u8(u8::from(at == 0)..10))).collect()
}

fn hex(count: usize, rng: &mut Rng) -> String {
    (0..count).map(|_| rng.digit(16)).collect()
}

fn password(length: usize, rng: &mut Rng) -> String {
    format!("{}{}{}!{}", rng.uppercase(), rng.lowercase(), rng.digit(10), letters(length - 4, rng))
}

fn uuid(rng: &mut Rng) -> String {
    let layout = "xxxxxxxx-xxxx-4xxx-axxx-xxxxxxxxxxxx".chars();
    layout.map(|character| if character == 'x' { rng.digit(16) } else { character }).collect()
}

fn moment(notation: &str, era: Era, rng: &mut Rng) -> String {
    let minute = era.start() + 60 * rng.i64(0..Era::SECONDS / 60);
    let moment = Timestamp::from_second(minute).expect("every era is within the calendar");
    moment.strftime(notation).to_string()
}

/// A string in a format (`email`, `date-time`, `uuid`, `url`, `color`, ...), if it is one we know.
pub fn formatted(format: &str, rng: &mut Rng) -> Option<String> {
    TextFormat::named(format).map(|format| format.make(Era::Past, rng))
}

/// Whether each string of a format is one that the API has not seen.
pub fn is_fresh_format(format: &str) -> bool {
    TextFormat::named(format).is_some_and(TextFormat::is_fresh)
}

/// Ten lower-case letters, which nothing is likely to be called yet.
pub fn fresh_word(rng: &mut Rng) -> String {
    letters(10, rng)
}
