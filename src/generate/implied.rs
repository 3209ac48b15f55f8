//! What a field's name and description suggest about its values.

use super::files::FileKind;
use super::formats::{Era, TextFormat};
use crate::names::accounts::takes_password;
use crate::names::{Spelling, may_be_unique};
use crate::schema::{Shape, Type};
use crate::wire;

/// Clues come early in a description; later sentences talk of other things.
const LONGEST_READ: usize = 400;

/// Notations of moments as descriptions show them, with a digit as `0`. The longest come first.
const NOTATIONS: &[(&str, &str)] = &[
    ("yyyy-mm-ddthh:mm:ss.sssz|0000-00-00t00:00:00.000z", "%Y-%m-%dT%H:%M:%S.000Z"),
    ("yyyy-mm-ddthh:mm:ssz|0000-00-00t00:00:00z", "%Y-%m-%dT%H:%M:%SZ"),
    ("yyyy-mm-ddthh:mm:ss+|0000-00-00t00:00:00+", "%Y-%m-%dT%H:%M:%S+00:00"),
    ("yyyy-mm-ddthh:mm:ss|0000-00-00t00:00:00", "%Y-%m-%dT%H:%M:%S"),
    ("yyyy-mm-dd hh:mm:ss|0000-00-00 00:00:00", "%Y-%m-%d %H:%M:%S"),
    ("yyyy-mm-ddthh:mm|0000-00-00t00:00", "%Y-%m-%dT%H:%M"),
    ("yyyy-mm-dd hh:mm|0000-00-00 00:00", "%Y-%m-%d %H:%M"),
    ("yyyy-mm-dd|0000-00-00", "%Y-%m-%d"),
    ("yyyy/mm/dd|0000/00/00", "%Y/%m/%d"),
    ("dd/mm/yyyy", "%d/%m/%Y"),
    ("mm/dd/yyyy", "%m/%d/%Y"),
    ("dd-mm-yyyy", "%d-%m-%Y"),
    ("mm-dd-yyyy", "%m-%d-%Y"),
    ("dd.mm.yyyy", "%d.%m.%Y"),
    ("yyyymmdd", "%Y%m%d"),
    ("yyyy-mm", "%Y-%m"),
    ("hh:mm:ss", "%H:%M:%S"),
    ("hh:mm", "%H:%M"),
];

/// Phrases anywhere in a description, and the name of the format that they stand for.
const STANDARDS: &[(&str, &str)] = &[
    ("8601 duration|duration in iso", "duration"),
    ("8601|rfc 3339|rfc3339", "date-time"),
    ("rfc 1123|rfc1123|rfc 7231|http-date|http date", "http-date"),
    ("unix time|unix epoch|epoch time|since the epoch|since epoch", "unix-time"),
    ("iso 639|iso-639|iso639", "language"),
    ("bcp 47|bcp-47|bcp47|rfc 5646", "locale"),
    ("iso 3166|iso-3166|iso3166", "country"),
    ("iso 4217|iso-4217|iso4217", "currency"),
    ("e.164", "phone"),
    ("base64|base 64|base-64", "base64"),
    ("json object|json dict|json-encoded object|json encoded object", "json"),
    ("cron expression|cron string|cron syntax|cron schedule|crontab", "cron"),
    ("semver|semantic version", "semver"),
    ("iana time|tz database", "timezone"),
    ("cidr", "cidr"),
    ("ssh key|ssh public key|openssh", "ssh-key"),
];

/// Last words of names that are the names of formats too.
const SAY_THEIR_FORMAT: &str = "cidr color colour country cron currency date datetime domain \
    duration email fqdn guid host hostname iban ip ipv4 ipv6 isbn json lang language locale mac \
    md5 password phone regex semver sha1 sha256 tel timestamp timezone tz ulid uri url uuid version";
const ENDS: &str = "before checkout deadline due end ended ending ends expiration expire expires \
    expiry finish max return stop till to until";
const AFFIRMATIVE: &str = "accept accepted active agree agreed confirm confirmed consent enable \
    enabled valid visible";

pub struct Clues {
    pub format: Option<TextFormat>,
    pub era: Era,
    /// The range in which a number is most likely to be accepted.
    pub amount: Option<(f64, f64)>,
    /// The API may refuse a value that it has seen before.
    pub is_unique: bool,
    /// The plain value of a boolean.
    pub affirms: bool,
    pub file: Option<&'static FileKind>,
}

/// A name, to be looked up in the lists of this file.
struct FieldName<'a> {
    spelling: &'a Spelling,
    last: &'a str,
    ending: String,
}

impl FieldName<'_> {
    fn has(&self, list: &str) -> bool {
        self.spelling.words().any(|word| among(list, word))
    }

    fn ends_in(&self, list: &str) -> bool {
        among(list, self.last) || among(list, &self.ending)
    }
}

impl Clues {
    pub fn read(written: &str, description: &str, shape: &Shape) -> Self {
        let spelling = Spelling::of(written);
        let name =
            FieldName { spelling: &spelling, last: spelling.last(), ending: spelling.ending() };
        let description =
            description[..description.floor_char_boundary(LONGEST_READ)].to_lowercase();
        let era = match () {
            () if name.has("birth birthday birthdate born dob") => Era::Birth,
            () if name.has(ENDS) => Era::Future,
            () => Era::Past,
        };
        let (format, amount) = match shape.main_type {
            Some(Type::Integer | Type::Number) => (None, amount(&name, &description, shape, era)),
            Some(Type::String) | None if shape.format.as_deref() == Some("password") => {
                (Some(TextFormat::Password), None)
            }
            Some(Type::String) | None => (described(&description).or_else(|| named(&name)), None),
            _ => (None, None),
        };
        let is_unique = may_be_unique(&spelling);
        let mut texts = [written, &description].into_iter().filter(|_| {
            wire::is_file(shape) || format == Some(TextFormat::Base64) && shape.max_length.is_none()
        });
        let file = texts.find_map(FileKind::asked_for_by);
        Self { format, era, amount, is_unique, affirms: name.has(AFFIRMATIVE), file }
    }
}

fn among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

fn described(description: &str) -> Option<TextFormat> {
    if description.is_empty() {
        return None;
    }
    let find = |table: &[(&str, &'static str)], text: &str| {
        let row = table.iter().find(|(clues, _)| clues.split('|').any(|clue| text.contains(clue)));
        row.map(|(_, meaning)| *meaning)
    };
    let outline = description.replace(|one: char| one.is_ascii_digit(), "0").replace('\'', "");
    if ["yyyy", "0000", "hh:"].iter().any(|sign| outline.contains(sign))
        && let Some(notation) = find(NOTATIONS, &outline)
    {
        return Some(TextFormat::Moment(notation));
    }
    match find(STANDARDS, description) {
        Some("unix-time") if description.contains("milli") => Some(TextFormat::UNIX_MILLISECONDS),
        Some("country") if description.contains("alpha-3") => {
            Some(TextFormat::OneOf("USA GBR DEU"))
        }
        Some(standard) => TextFormat::named(standard),
        None => {
            let mut words = description.split(|one: char| !one.is_alphanumeric() && one != '-');
            let opening = words.find(|word| !among(" a an the valid optional unique", word))?;
            TextFormat::named(opening)
                .filter(|_| among("e-mail email guid phone uri url uuid", opening))
        }
    }
}

fn named(name: &FieldName) -> Option<TextFormat> {
    let singular = name.last.strip_suffix('s').unwrap_or(name.last);
    let is = |list| name.ends_in(list) || among(list, singular);
    let several = name.spelling.words().count() > 1;
    Some(match () {
        () if is("birthday birthdate dob ofbirth") => TextFormat::DATE,
        () if is("datetime time since until deadline expiry expires expiration")
            || several && is("at")
            || among("after before created modified updated", name.last) =>
        {
            TextFormat::DATE_TIME
        }
        () if is("mail emailaddress") => TextFormat::Email,
        () if is("avatar callback endpoint homepage href link webhook website") => TextFormat::Url,
        () if takes_password(name.spelling) => TextFormat::Password,
        () if is("mobile telephone fax phonenumber mobilenumber") => TextFormat::Phone,
        () if is("firstname lastname surname givenname familyname middlename fullname") => {
            TextFormat::PersonName
        }
        () if is("filename filepath") => TextFormat::FileName,
        () if is("gender sex") => TextFormat::OneOf("female male"),
        () if is("zip zipcode postcode postalcode") => TextFormat::Digits(5),
        () if is("cvc cvv") => TextFormat::Digits(3),
        () if is("sha") => TextFormat::Hex(40),
        () if is("amount price lat latitude lng lon longitude") => TextFormat::Decimal,
        () if is("count limit offset page pagesize perpage quantity") => TextFormat::Integer,
        () if is("year") => TextFormat::Moment("%Y"),
        () if several && let Some(format) = TextFormat::named(&name.ending) => format,
        () if among("mimetype contenttype ipaddress", name.last) => TextFormat::named(name.last)?,
        () => TextFormat::named(
            [name.last, singular].into_iter().find(|it| among(SAY_THEIR_FORMAT, it))?,
        )?,
    })
}

fn amount(name: &FieldName, description: &str, shape: &Shape, era: Era) -> Option<(f64, f64)> {
    let is_moment = shape.format.as_deref() == Some("unix-time")
        || name.ends_in("timestamp epoch")
        || name.spelling.words().count() > 1 && name.last == "at"
        || ["unix time", "epoch"].iter().any(|clue| description.contains(clue));
    Some(match () {
        () if is_moment => {
            let (start, end) = (era.start(), era.start() + Era::SECONDS);
            let unit = if description.contains("milli") { 1e3 } else { 1.0 };
            (start as f64 * unit, end as f64 * unit)
        }
        () if name.ends_in("offset skip startindex") => (0.0, 0.0),
        () if name.ends_in("year") && era == Era::Future => (2036.0, 2036.0),
        () if name.ends_in("year") => (2020.0, 2025.0),
        () if name.ends_in("port") => (20_000.0, 30_000.0),
        () if name.ends_in("age") => (21.0, 60.0),
        () if name.ends_in("lat latitude lng lon longitude") => (10.0, 60.0),
        () if name.ends_in("timeout ttl interval duration seconds") => (60.0, 600.0),
        () if name.ends_in("limit size perpage count top take") || name.has("max maximum end") => {
            (10.0, 10.0)
        }
        () if name.ends_in("page pagenumber") => (1.0, 1.0),
        () => return None,
    })
}
