//! The built-in kinds of fault. Codes below 900 are those of the Web Fuzzing Commons catalogue.

use heck::ToLowerCamelCase;

use super::kind::{FaultCode, FaultKind, Severity};

macro_rules! kinds {
    ($(
        $name:ident = $code:literal $id:ident, $severity:ident, $switch:ident, $title:literal,
        $descriptive_name:literal, $test_case_label:literal, $advice:literal;
    )*) => {
        $(pub const $name: FaultCode = $code;)*

        pub(super) fn built_in_kinds() -> Vec<FaultKind> {
            vec![$(FaultKind {
                code: $name,
                id: stringify!($id).into(),
                descriptive_name: $descriptive_name.into(),
                test_case_label: $test_case_label.into(),
                severity: Severity::$severity,
                title: $title.into(),
                advice: $advice.into(),
                switch: stringify!($switch).to_lower_camel_case(),
                is_set: |checks| checks.$switch,
            }),*]
        }
    };
}

kinds! {
    INTERNAL_SERVER_ERROR = 100 HTTP_STATUS_500, Error, internal_server_error,
        "Internal server error", "HTTP Status 500", "causes500_internalServerError",
        "Look in the API's log for the error behind this request.";
    NON_STANDARD_STATUS = 101 HTTP_STATUS_NO_NON_STANDARD_CODES, Warning, framework_habits,
        "Status outside 100 to 599", "HTTP Violation: no-non-standard-codes", "invalidStatusCode",
        "Answer with a status that HTTP defines.";
    CREATED_ON_DELETE = 102 HTTP_STATUS_NO_201_IF_DELETE, Warning, framework_habits,
        "201 to a DELETE", "HTTP Violation: no-201-if-delete", "201OnDelete",
        "Answer a deletion with 200, 202 or 204.";
    CREATED_ON_GET = 103 HTTP_STATUS_NO_201_IF_GET, Warning, framework_habits,
        "201 to a GET", "HTTP Violation: no-201-if-get", "201OnGet",
        "Answer a read with 200, and create nothing in it.";
    CREATED_ON_PATCH = 104 HTTP_STATUS_NO_201_IF_PATCH, Warning, framework_habits,
        "201 to a PATCH", "HTTP Violation: no-201-if-patch", "201OnPatch",
        "Answer an update with 200 or 204.";
    NO_CONTENT_WITH_BODY = 105 HTTP_STATUS_NO_204_IF_CONTENT, Warning, framework_habits,
        "204 with a body", "HTTP Violation: no-204-if-content", "204WhenContent",
        "Answer 200, or leave the body out.";
    TOO_LARGE_WITHOUT_BODY = 106 HTTP_STATUS_NO_413_IF_NO_PAYLOAD, Warning, framework_habits,
        "413 to a request with no body", "HTTP Violation: no-413-if-no-payload", "413WhenNoPayload",
        "Use 414 for a long URL and 431 for long headers.";
    UNSUPPORTED_TYPE_WITHOUT_BODY = 107 HTTP_STATUS_NO_415_IF_NO_PAYLOAD, Warning, framework_habits,
        "415 to a request with no body", "HTTP Violation: no-415-if-no-payload", "415WhenNoPayload",
        "Answer a missing body with 400.";
    NOT_MODIFIED_ON_WRITE = 108 HTTP_STATUS_NO_304_IF_NO_GET_OR_HEAD, Warning, framework_habits,
        "304 to neither GET nor HEAD", "HTTP Violation: no-304-if-no-get-or-head", "304OnWrongVerb",
        "Use 412 for a failed condition, and 2xx for a write that changed nothing.";
    NO_CHALLENGE = 109 HTTP_STATUS_NO_401_IF_NO_WWW_AUTHENTICATE, Warning, framework_habits,
        "401 without WWW-Authenticate", "HTTP Violation: no-401-if-no-www-authenticate", "401MissingWwwAuthenticate",
        "Name the scheme in a WWW-Authenticate header.";
    NO_ALLOW = 110 HTTP_STATUS_NO_405_IF_NO_ALLOW, Warning, framework_habits,
        "405 without Allow", "HTTP Violation: no-405-if-no-allow", "405MissingAllow",
        "List the path's methods in an Allow header.";
    RESET_WITH_BODY = 111 HTTP_STATUS_NO_205_IF_CONTENT, Warning, framework_habits,
        "205 with a body", "HTTP Violation: no-205-if-content", "205WhenContent",
        "Answer 200, or leave the body out.";
    NO_UPGRADE = 112 HTTP_STATUS_NO_426_IF_NO_UPGRADE, Warning, framework_habits,
        "426 without Upgrade", "HTTP Violation: no-426-if-no-upgrade", "426MissingUpgrade",
        "Name the protocol in an Upgrade header.";
    DELETED_BUT_READABLE = 113 HTTP_NONWORKING_DELETE, Error, deleted_but_readable,
        "Deleted but still readable", "Resource Still Accessible After Successful DELETE", "deleteDoesNotWork",
        "Make the deletion take effect, or show in the resource that it is deleted.";
    REFUSED_WRITE_APPLIED = 114 HTTP_SIDE_EFFECTS_FAILED_MODIFICATION, Error, refused_write_applied,
        "Refused write changed the resource", "A Failed PUT Or PATCH Has Side Effects", "sideEffectsFailedModification",
        "Validate the whole request before storing any of it, or roll back.";
    PARTIAL_PUT = 117 HTTP_PARTIAL_UPDATE_PUT, Warning, partial_put,
        "PUT does not replace", "PUT Makes A Partial Update", "partialUpdatePut",
        "Replace the whole resource, or offer the operation as PATCH.";
    PUT_NOT_IDEMPOTENT = 118 HTTP_NON_IDEMPOTENT_PUT, Warning, put_not_idempotent,
        "PUT is not idempotent", "PUT Is Not Idempotent", "nonIdempotentPut",
        "Set values rather than adding to them: clients and proxies repeat a PUT.";
    DEAD_LOCATION = 120 HTTP_INVALID_LOCATION, Warning, dead_location,
        "Location leads nowhere", "Invalid Location Header", "returnsInvalidLocationHeader",
        "Point Location at the address where the new resource can be read.";
    OTHER_SERVER_ERROR = 121 HTTP_OTHER_STATUS_5XX, Error, other_server_error,
        "Other server error", "HTTP Status 5xx Other Than 500 And 501", "causes5xx_serverError",
        "Look in the API's log: if the same request brings it back, it is a crash.";
    CREATED_BUT_NOT_FOUND = 122 HTTP_CREATED_RESOURCE_NOT_FOUND, Error, created_but_not_found,
        "Created but not found", "Created Resource Is Not Found", "createdResourceNotFound",
        "Check that the creation is stored, and that its reply gives the key that reads it.";
    REPLY_OFF_SCHEMA = 200 SCHEMA_INVALID_RESPONSE, Warning, reply_off_schema,
        "Reply off schema", "Schema Violation: Received A Response From API With A Structure/Data That Is Not Matching Its Schema", "returnsMismatchResponseWithSchema",
        "Correct the listed places, in the API or in the document.";
    ALLOW_DIFFERS = 201 SCHEMA_INVALID_ALLOW, Warning, framework_habits,
        "Allow differs from the document", "Schema Violation: invalid-allow", "invalidAllow",
        "Make Allow and the path's declared methods agree.";
    UNAUTHORIZED_WITHOUT_SECURITY = 202 SCHEMA_STATUS_NO_401_IF_NO_AUTH, Warning, framework_habits,
        "401 where no security is declared", "Schema Violation: no-401-if-no-auth", "401WhenNoAuth",
        "Declare the security that the operation needs.";
    FORBIDDEN_WITHOUT_UNAUTHORIZED = 203 SCHEMA_STATUS_NO_403_IF_NO_401, Warning, framework_habits,
        "403 where no 401 is declared", "Schema Violation: no-403-if-no-401", "403WhenNo401",
        "Declare the 401 that a caller with no credential gets.";
    NOT_ACCEPTABLE = 204 SCHEMA_STATUS_HAS_406_IF_ACCEPT, Warning, framework_habits,
        "406 to a declared media type", "Schema Violation: has-406-if-accept", "406WhenValid",
        "Serve the declared media types, or declare those that are served.";
    NOT_IMPLEMENTED = 205 SCHEMA_STATUS_NO_501_IF_IMPLEMENTED, Warning, not_implemented,
        "Not implemented", "Schema Violation: no-501-if-implemented", "501OnDeclaredEndpoint",
        "Build the operation, or take it out of the document.";
    INVALID_DATA_ACCEPTED = 206 SCHEMA_VALIDATION_BYPASS, Error, invalid_data_accepted,
        "Invalid data accepted", "Received Success Response When Sending Wrong Data", "successOnInvalidInputs",
        "Make the API refuse it, or make the document allow it.";
    VALID_INPUT_REFUSED = 207 SCHEMA_VALID_INPUT_REJECTED, Warning, valid_input_refused,
        "Valid input refused", "Valid Input Was Rejected", "validInputRejected",
        "State the rule in the document, or accept the request.";
    READ_ONLY_SET = 303 SECURITY_MASS_ASSIGNMENT, Warning, read_only_set,
        "Read-only field was set", "Mass Assignment", "vulnerableToMassAssignment",
        "Ignore or refuse the field in requests, or drop its readOnly.";
    STACK_TRACE = 309 SECURITY_LEAKED_STACK_TRACES, Warning, stack_trace,
        "Stack trace in a reply", "Leaked Stack Trace", "leakedStackTrace",
        "Log the trace, and keep it out of the reply.";
    AUTH_NOT_ENFORCED = 311 SECURITY_DECLARED_AUTH_NOT_ENFORCED, Error, auth_not_enforced,
        "Authentication not enforced", "Declared Authentication Is Not Enforced", "declaredAuthNotEnforced",
        "Check the credential, or declare the operation public.";
    NO_REPLY_IN_TIME = 312 SECURITY_CALL_TIMEOUT, Error, no_reply_in_time,
        "No reply in time", "Call Timeout", "callTimeout",
        "Find what the operation waits on; if it is only slow, raise engine.readTimeout.";
    UNDECLARED_STATUS_CODE = 920 RESTEST_UNDECLARED_STATUS_CODE, Warning, undeclared_status_code,
        "Undeclared status code", "A Status Code The Document Does Not Declare", "returnsUndeclaredStatusCode",
        "Declare the status, or stop answering with it.";
    UNDECLARED_CONTENT_TYPE = 921 RESTEST_UNDECLARED_CONTENT_TYPE, Warning, undeclared_content_type,
        "Undeclared content type", "A Content Type The Document Does Not Declare", "returnsUndeclaredContentType",
        "Declare the media type, or answer with a declared one.";
    API_WENT_DOWN = 922 RESTEST_API_WENT_DOWN, Error, api_went_down,
        "The API went down", "The API Stopped Answering", "apiWentDown",
        "Look at the end of the API's log, and at the last requests sent.";
    WRONG_PARENT = 923 RESTEST_CHILD_UNDER_WRONG_PARENT, Warning, wrong_parent,
        "Child under the wrong parent", "A Child Is Served Under Another Parent", "childUnderWrongParent",
        "Look the child up within the parent that the path names.";
    WRITE_ONLY_RETURNED = 924 RESTEST_WRITE_ONLY_RETURNED, Warning, write_only_returned,
        "Write-only value returned", "A Reply Holds A writeOnly Value", "returnsWriteOnlyValue",
        "Leave the field out of replies, or drop its writeOnly.";
    HEADER_OFF_SCHEMA = 925 RESTEST_REPLY_HEADER_OFF_SCHEMA, Warning, header_off_schema,
        "Reply header off schema", "A Reply Header Is Missing Or Does Not Match Its Schema", "returnsMismatchHeaderWithSchema",
        "Correct the header, in the API or in the document.";
    CONNECTION_DROPPED = 926 RESTEST_CONNECTION_DROPPED, Error, connection_dropped,
        "Connection dropped", "A Request Gets Its Connection Dropped", "dropsConnection",
        "Look in the API's log for a handler that crashed before it answered.";
    SLOW_REPLY = 927 RESTEST_SLOW_REPLY, Warning, slow_reply,
        "Slow reply", "A Reply Took Longer Than Allowed", "slowReply",
        "Find what takes the time, or raise checks.slowReplyAfter.";
    SHARED_BETWEEN_USERS = 928 RESTEST_SHARED_BETWEEN_USERS, Warning, other_users_thing,
        "Open to another user", "One User Can Reach What Another Made", "sharedBetweenUsers",
        "If users should not share this, check who owns it, and set checks.usersOwnSeparateData.";
    OTHER_USERS_DATA = 929 RESTEST_OTHER_USERS_DATA, Error, other_users_thing,
        "Another user's data reached", "One User Can Reach Data That Another Owns", "otherUsersData",
        "Check that the caller owns the resource before serving or changing it.";
    BROKEN_PAGING = 930 RESTEST_BROKEN_PAGING, Error, paging,
        "Paging is wrong", "Pages Do Not Give Each Item Once", "brokenPaging",
        "Work each page out from one total order, with a unique key to break ties.";
    WRONG_TOTAL = 931 RESTEST_WRONG_TOTAL, Error, totals,
        "Total is wrong", "A Total Disagrees With The Pages", "wrongTotal",
        "Count with the same conditions as the query for the items.";
    BROKEN_FILTER = 932 RESTEST_BROKEN_FILTER, Error, filters,
        "Filter is wrong", "A Filter Or Search Gives The Wrong Items", "brokenFilter",
        "Check the condition that the parameter becomes, its bounds, and the link to the next page.";
    BROKEN_SORTING = 933 RESTEST_BROKEN_SORTING, Error, sorting,
        "Sorting is wrong", "A List Is Not In The Order Asked For", "brokenSorting",
        "Sort by the field's own type, before the page is cut.";
    VALUE_LOST = 934 RESTEST_VALUE_LOST, Error, round_trip,
        "Value is not read back", "An Accepted Value Is Not Read Back", "valueNotReadBack",
        "Store the value as it is, or refuse it.";
    BROKEN_UPDATE = 935 RESTEST_BROKEN_UPDATE, Error, updates,
        "Update is wrong", "An Update Changes Too Little Or Too Much", "brokenUpdate",
        "Change the fields that were sent, in that resource alone, and clear what caches it.";
    PROTECTED_FIELD_SET = 936 RESTEST_PROTECTED_FIELD_SET, Error, protected_fields,
        "Protected field was set", "A Field That Only Replies Have Was Set", "protectedFieldSet",
        "Copy only the documented fields from a request.";
    DELETED_BUT_LISTED = 937 RESTEST_DELETED_BUT_LISTED, Error, deleted_but_listed,
        "Deleted but still listed", "A Deleted Resource Is Listed Or Counted", "deletedButListed",
        "Leave deleted resources out of every list, search and count.";
    STALE_WRITE = 938 RESTEST_STALE_WRITE, Error, conditions,
        "Stale write is not caught", "A Stale Condition Is Accepted", "staleWriteAccepted",
        "Compare If-Match or the version before writing, and derive the ETag from the content.";
    NOT_IDEMPOTENT = 939 RESTEST_NOT_IDEMPOTENT, Error, idempotency,
        "Idempotency key is not kept", "One Idempotency Key Has Two Effects", "idempotencyKeyIgnored",
        "Store the key with the effect, in one transaction, and answer a repeat from it.";
    RACE = 940 RESTEST_RACE, Error, races,
        "Race between requests", "Requests At Once Break A Rule That Holds In Turn", "raceCondition",
        "Check and write in one step: a unique index, a conditional update, or a lock.";
    BROKEN_RULE = 941 RESTEST_BROKEN_RULE, Error, rules,
        "Rule is broken", "A Reply Breaks One Of The Project's Rules", "brokenRule",
        "Correct the API, or the rule in restest.toml.";
    WORKFLOW_FAILED = 942 RESTEST_WORKFLOW_FAILED, Error, workflows,
        "Workflow failed", "A Step Of A Workflow Does Not Meet Its Criteria", "workflowFailed",
        "Correct the API, or the criterion in the workflow.";
    PLUGIN_OBJECTED = 943 RESTEST_PLUGIN_OBJECTED, Error, plugins,
        "Plugin objected", "A Plugin Found A Fault In An Exchange", "pluginObjected",
        "Correct what the plugin names, in the API or in the plugin.";
    DUPLICATE_ACCEPTED = 944 RESTEST_DUPLICATE_ACCEPTED, Error, uniqueness,
        "Duplicate is let through", "A Value That Must Be Unique Is Taken Twice", "duplicateAccepted",
        "Keep the value unique in one place, such as an index, for every way of writing it.";
}
