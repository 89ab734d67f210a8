"""A design's settings: consent, conditions, devices, wording, exclusion and analysis."""

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect

from apps.studies.access import Scope
from apps.studies.checks import wording_fault
from apps.studies.design import Design
from apps.studies.outline import example_orders
from apps.studies.schema_form import SchemaForm, Values
from apps.studies.sections import sections
from apps.studies.views.editor import design_page, designer_view, edit


class SettingsForm(SchemaForm[Design]):
    def clean(self) -> None:
        for name, text in list(self.cleaned_data.items()):
            key = name.removeprefix("texts.")
            if key != name and text and (fault := wording_fault(key, text)):
                self.add_error(name, fault)
        super().clean()

    def build(self, values: Values) -> Design:
        """A condition that is retyped on its line is renamed wherever it is used."""
        before, after = self.current["conditions"], values["conditions"]
        pairs = zip(before, after, strict=True) if len(before) == len(after) else ()
        renamed = {old: new for old, new in pairs if old not in after and new not in before}
        for block in values["blocks"]:
            for part in (block, *block.get("items", ())):
                if part.get("condition") in renamed:
                    part["condition"] = renamed[part["condition"]]
        return super().build(values)


@designer_view
def section_settings(scope: Scope, name: str) -> HttpResponse:
    """One page of settings."""
    section = sections().get(name)
    if section is None:
        raise Http404
    form, saved = edit(
        scope,
        lambda design: SettingsForm(design, scope.posted, section.names, section.tweaks),
        lambda _, design: design,
    )
    if saved:
        messages.success(scope.request, "Saved.")
        return redirect("studies:section", scope.study.slug, name)
    orders = example_orders(scope.study.draft) if name == "conditions" else []
    context = {
        "form": form,
        "section": section,
        "groups": section.fields_of(form),
        "orders": orders,
    }
    return design_page(scope, "section", name, context)
