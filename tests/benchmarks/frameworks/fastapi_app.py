"""A correct recipe API in FastAPI, with the document that FastAPI generates."""

import itertools
import json
import secrets
from enum import StrEnum
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Query, Request, Response, UploadFile
from fastapi.exceptions import RequestValidationError
from fastapi.security import OAuth2PasswordBearer, OAuth2PasswordRequestForm
from pydantic import BaseModel, ConfigDict, Field

TOKEN = secrets.token_hex(16)


class Course(StrEnum):
    STARTER = "starter"
    MAIN = "main"


class Strict(BaseModel):
    model_config = ConfigDict(strict=True)


class Baked(Strict):
    method: Literal["baked"]
    degrees: int = Field(ge=50, le=300)


class Boiled(Strict):
    method: Literal["boiled"]
    minutes: int = Field(ge=1, le=600)


class NewRecipe(BaseModel):
    title: str = Field(min_length=1, max_length=80)
    course: Course | None = None
    cooking: Annotated[Baked | Boiled, Field(discriminator="method")]
    serves: Annotated[int, Field(strict=True)] | Literal["many"] = 2


class Recipe(NewRecipe):
    id: int


class Page(BaseModel):
    items: list[Recipe]
    total: int


class Photo(BaseModel):
    size: int


class Token(BaseModel):
    access_token: str
    token_type: str


class Problem(BaseModel):
    detail: str


def signed_in(token: Annotated[str, Depends(OAuth2PasswordBearer("token"))]) -> None:
    if token != TOKEN:
        raise HTTPException(401)


app = FastAPI(responses={status: {"model": Problem} for status in (400, 401, 404)})
router = APIRouter(prefix="/recipes", dependencies=[Depends(signed_in)])
recipes: dict[int, Recipe] = {}
ids = itertools.count(1)


@app.exception_handler(RequestValidationError)
async def refuse(_: Request, error: RequestValidationError) -> Response:
    """FastAPI's own handler echoes the input, and crashes where that is not Unicode."""
    detail = [{key: one[key] for key in ("loc", "msg", "type")} for one in error.errors()]
    return Response(json.dumps({"detail": detail}), 422, media_type="application/json")


async def find(recipe_id: int) -> Recipe:
    if recipe_id not in recipes:
        raise HTTPException(404)
    return recipes[recipe_id]


Found = Annotated[Recipe, Depends(find)]


@app.post("/token")
async def log_in(form: Annotated[OAuth2PasswordRequestForm, Depends()]) -> Token:
    if (form.username, form.password) != ("cook", "Open-up-7"):
        raise HTTPException(401)
    return Token(access_token=TOKEN, token_type="bearer")


@router.get("")
async def list_recipes(
    course: Course | None = None,
    offset: Annotated[int, Query(ge=0)] = 0,
    limit: Annotated[int, Query(ge=1, le=50)] = 20,
) -> Page:
    found = [one for one in recipes.values() if course in (None, one.course)]
    return Page(items=found[offset : offset + limit], total=len(found))


@router.post("", status_code=201)
async def create_recipe(new: NewRecipe) -> Recipe:
    recipe = Recipe(id=next(ids), **dict(new))
    recipes[recipe.id] = recipe
    return recipe


@router.get("/{recipe_id}")
async def read_recipe(recipe: Found) -> Recipe:
    return recipe


@router.put("/{recipe_id}")
async def replace_recipe(recipe: Found, new: NewRecipe) -> Recipe:
    await find(recipe.id)
    recipes[recipe.id] = Recipe(id=recipe.id, **dict(new))
    return recipes[recipe.id]


@router.delete("/{recipe_id}", status_code=204)
async def delete_recipe(recipe: Found) -> None:
    recipes.pop(recipe.id, None)


@router.post("/{recipe_id}/photos", status_code=201)
async def add_photo(recipe: Found, photo: UploadFile) -> Photo:
    content = await photo.read()
    if not content.startswith(b"\x89PNG"):
        raise HTTPException(400, "not a PNG")
    return Photo(size=len(content))


app.include_router(router)
