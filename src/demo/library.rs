//! The library's data and rules. Each mistake in them is marked "Planted".

use actix_http::StatusCode;
use indexmap::IndexMap;
use serde_json::{Value, json};

const MOST_ROWS: usize = 20_000;

pub struct Failure(pub StatusCode, pub String);

fn crash(message: &str) -> Failure {
    Failure(StatusCode::INTERNAL_SERVER_ERROR, message.to_owned())
}

fn conflict(message: &str) -> Failure {
    Failure(StatusCode::CONFLICT, message.to_owned())
}

struct Row {
    fields: Value,
    /// An author's books, or a book's open loans.
    dependents: u64,
}

pub struct Table {
    noun: &'static str,
    rows: IndexMap<String, Row>,
}

impl Table {
    fn new(noun: &'static str) -> Self {
        Self { noun, rows: IndexMap::new() }
    }

    pub fn add(&mut self, mut fields: Value) -> Result<Value, Failure> {
        if self.rows.len() >= MOST_ROWS {
            return Err(conflict("the library is full"));
        }
        // Nobody can guess this, so only a client that keeps what it is told gets any further.
        let id = format!("{}-{:012x}", self.noun, fastrand::u64(..1 << 48));
        fields["id"] = id.as_str().into();
        self.rows.insert(id, Row { fields: fields.clone(), dependents: 0 });
        Ok(fields)
    }

    pub fn read(&mut self, id: &str) -> Result<Value, Failure> {
        Ok(self.row(id)?.fields.clone())
    }

    pub fn newest(&self, offset: usize, limit: usize) -> Value {
        // Planted: a later page starts one item too early.
        let rows = self.rows.values().rev().skip(offset.saturating_sub(1));
        rows.take(limit).map(|row| row.fields.clone()).collect()
    }

    fn row(&mut self, id: &str) -> Result<&mut Row, Failure> {
        let missing = || Failure(StatusCode::NOT_FOUND, format!("no such {}", self.noun));
        self.rows.get_mut(id).ok_or_else(missing)
    }
}

pub struct Library {
    pub authors: Table,
    pub books: Table,
    pub loans: Table,
    reviews: Table,
}

impl Default for Library {
    fn default() -> Self {
        Self {
            authors: Table::new("author"),
            books: Table::new("book"),
            loans: Table::new("loan"),
            reviews: Table::new("review"),
        }
    }
}

impl Library {
    pub fn delete_author(&mut self, id: &str) -> Result<(), Failure> {
        // Planted: this should be a 409.
        if self.authors.row(id)?.dependents > 0 {
            return Err(crash("delete on table authors violates a foreign key of table books"));
        }
        self.authors.rows.swap_remove(id);
        Ok(())
    }

    pub fn add_book(&mut self, fields: Value) -> Result<Value, Failure> {
        let author = self.authors.row(text(&fields["authorId"]))?;
        let book = self.books.add(fields)?;
        author.dependents += 1;
        Ok(book)
    }

    pub fn change_book(&mut self, id: &str, change: Value) -> Result<Value, Failure> {
        let book = &mut self.books.row(id)?.fields;
        // Planted: a change that does not name the genre resets it.
        book["genre"] = "fiction".into();
        for (name, value) in change.as_object().into_iter().flatten() {
            book[name] = value.clone();
        }
        Ok(book.clone())
    }

    pub fn delete_book(&mut self, id: &str) -> Result<(), Failure> {
        let book = self.books.row(id)?;
        if book.dependents > 0 {
            return Err(conflict("the book is on loan"));
        }
        self.authors.row(text(&book.fields["authorId"]))?.dependents -= 1;
        self.books.rows.swap_remove(id);
        Ok(())
    }

    pub fn availability(&mut self, id: &str) -> Result<Value, Failure> {
        let book = self.books.row(id)?;
        // Planted: a book may have no copies.
        let percent = (100 * book.dependents).checked_div(copies(book));
        Ok(json!({ "percentLent": percent.ok_or_else(|| crash("division by zero"))? }))
    }

    pub fn add_review(&mut self, book: &str, mut fields: Value) -> Result<Value, Failure> {
        self.books.row(book)?;
        fields["bookId"] = book.into();
        self.reviews.add(fields)
    }

    pub fn review(&mut self, book: &str, id: &str) -> Result<Value, Failure> {
        self.books.row(book)?;
        let review = self.reviews.read(id)?;
        if review["bookId"] != book {
            return Err(Failure(StatusCode::NOT_FOUND, "no such review".into()));
        }
        Ok(review)
    }

    pub fn delete_review(&mut self, book: &str, id: &str) -> Result<(), Failure> {
        // Planted: the review is looked up, and never removed.
        self.review(book, id).map(drop)
    }

    pub fn lend(&mut self, mut fields: Value) -> Result<Value, Failure> {
        let book = self.books.row(text(&fields["bookId"]))?;
        if book.dependents >= copies(book) {
            return Err(conflict("no copy is on the shelf"));
        }
        fields["state"] = "open".into();
        let loan = self.loans.add(fields)?;
        book.dependents += 1;
        Ok(loan)
    }

    pub fn take_back(&mut self, id: &str) -> Result<(), Failure> {
        let loan = &mut self.loans.row(id)?.fields;
        // Planted: a second return should be a 409.
        if loan["state"] != "open" {
            return Err(crash("cannot read property dueDate of null"));
        }
        // Planted: the document calls this state "returned".
        loan["state"] = "closed".into();
        self.books.row(text(&loan["bookId"]))?.dependents -= 1;
        Ok(())
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn copies(book: &Row) -> u64 {
    book.fields["copies"].as_f64().unwrap_or_default() as u64
}
