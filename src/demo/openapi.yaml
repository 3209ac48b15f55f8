openapi: 3.1.0
info:
  title: Practice library
  version: "1.0"
  description: A small lending library with a few mistakes in it.
servers:
  - url: /
paths:
  /authors:
    get:
      operationId: listAuthors
      parameters: [{$ref: "#/components/parameters/limit"}]
      responses:
        "200":
          description: Authors
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Author"}}}}
        4XX: {$ref: "#/components/responses/Refused"}
    post:
      operationId: addAuthor
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/NewAuthor"}}}
      responses:
        "201": {$ref: "#/components/responses/Author"}
        4XX: {$ref: "#/components/responses/Refused"}
  /authors/{authorId}:
    parameters: [{name: authorId, in: path, required: true, schema: {type: string}}]
    get:
      operationId: getAuthor
      responses:
        "200": {$ref: "#/components/responses/Author"}
        4XX: {$ref: "#/components/responses/Refused"}
    delete:
      operationId: deleteAuthor
      responses:
        "204": {description: Deleted}
        4XX: {$ref: "#/components/responses/Refused"}
  /books:
    get:
      operationId: listBooks
      parameters:
        - {$ref: "#/components/parameters/limit"}
        - {name: offset, in: query, schema: {type: integer, minimum: 0, maximum: 100000}}
      responses:
        "200":
          description: Books
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Book"}}}}
        4XX: {$ref: "#/components/responses/Refused"}
    post:
      operationId: addBook
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/NewBook"}}}
      responses:
        "201": {$ref: "#/components/responses/Book"}
        4XX: {$ref: "#/components/responses/Refused"}
  /books/{bookId}:
    parameters: [{$ref: "#/components/parameters/bookId"}]
    get:
      operationId: getBook
      responses:
        "200": {$ref: "#/components/responses/Book"}
        4XX: {$ref: "#/components/responses/Refused"}
    patch:
      operationId: changeBook
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/BookChange"}}}
      responses:
        "200": {$ref: "#/components/responses/Book"}
        4XX: {$ref: "#/components/responses/Refused"}
    delete:
      operationId: deleteBook
      responses:
        "204": {description: Deleted}
        4XX: {$ref: "#/components/responses/Refused"}
  /books/{bookId}/availability:
    parameters: [{$ref: "#/components/parameters/bookId"}]
    get:
      operationId: getAvailability
      responses:
        "200":
          description: How much of the stock is lent out
          content: {application/json: {schema: {$ref: "#/components/schemas/Availability"}}}
        4XX: {$ref: "#/components/responses/Refused"}
  /books/{bookId}/reviews:
    parameters: [{$ref: "#/components/parameters/bookId"}]
    post:
      operationId: addReview
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/NewReview"}}}
      responses:
        "201": {$ref: "#/components/responses/Review"}
        4XX: {$ref: "#/components/responses/Refused"}
  /books/{bookId}/reviews/{reviewId}:
    parameters:
      - {$ref: "#/components/parameters/bookId"}
      - {name: reviewId, in: path, required: true, schema: {type: string}}
    get:
      operationId: getReview
      responses:
        "200": {$ref: "#/components/responses/Review"}
        4XX: {$ref: "#/components/responses/Refused"}
    delete:
      operationId: deleteReview
      responses:
        "204": {description: Deleted}
        4XX: {$ref: "#/components/responses/Refused"}
  /loans:
    post:
      operationId: addLoan
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/NewLoan"}}}
      responses:
        "201": {$ref: "#/components/responses/Loan"}
        4XX: {$ref: "#/components/responses/Refused"}
  /loans/{loanId}:
    parameters: [{$ref: "#/components/parameters/loanId"}]
    get:
      operationId: getLoan
      responses:
        "200": {$ref: "#/components/responses/Loan"}
        4XX: {$ref: "#/components/responses/Refused"}
  /loans/{loanId}/return:
    parameters: [{$ref: "#/components/parameters/loanId"}]
    post:
      operationId: returnLoan
      responses:
        "204": {description: Returned}
        4XX: {$ref: "#/components/responses/Refused"}
components:
  parameters:
    limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 50, default: 10}}
    bookId: {name: bookId, in: path, required: true, schema: {type: string}}
    loanId: {name: loanId, in: path, required: true, schema: {type: string}}
  responses:
    Author:
      description: An author
      content: {application/json: {schema: {$ref: "#/components/schemas/Author"}}}
    Book:
      description: A book
      content: {application/json: {schema: {$ref: "#/components/schemas/Book"}}}
    Review:
      description: A review
      content: {application/json: {schema: {$ref: "#/components/schemas/Review"}}}
    Loan:
      description: A loan
      content: {application/json: {schema: {$ref: "#/components/schemas/Loan"}}}
    Refused:
      description: Why the request was refused
      content:
        application/json:
          schema: {type: object, required: [message], properties: {message: {type: string}}}
  schemas:
    NewAuthor:
      type: object
      required: [name]
      additionalProperties: false
      properties: &author
        name: {type: string, minLength: 1, maxLength: 80}
        country: {type: string, pattern: "^[A-Z]{2}$"}
    Author:
      type: object
      required: [id, name]
      properties: {id: {type: string}, <<: *author}
    BookChange:
      type: object
      additionalProperties: false
      properties: &book
        title: {type: string, minLength: 1, maxLength: 120}
        genre: {type: string, enum: [fiction, history, poetry, science]}
        copies: {type: integer, minimum: 0, maximum: 20}
    NewBook:
      type: object
      required: [authorId, title, copies]
      additionalProperties: false
      properties: {authorId: {type: string}, <<: *book}
    Book:
      type: object
      required: [id, authorId, title, copies]
      properties: {id: {type: string}, authorId: {type: string}, <<: *book}
    Availability:
      type: object
      required: [percentLent]
      properties: {percentLent: {type: integer}}
    NewReview:
      type: object
      required: [stars]
      additionalProperties: false
      properties:
        stars: {type: integer, minimum: 1, maximum: 5}
        text: {type: string, maxLength: 500}
    Review:
      type: object
      required: [id, bookId, stars]
      properties: {id: {type: string}, bookId: {type: string}, stars: {type: integer}, text: {type: string}}
    NewLoan:
      type: object
      required: [bookId, borrower]
      additionalProperties: false
      properties: &loan
        bookId: {type: string}
        borrower: {type: string, format: email, maxLength: 120}
    Loan:
      type: object
      required: [id, bookId, borrower, state]
      properties: {id: {type: string}, state: {type: string, enum: [open, returned]}, <<: *loan}
