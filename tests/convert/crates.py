"""Builds crates for the conversion tests, in the shapes that arctrl writes."""

import json

BIOSCHEMAS = {
    name: f"https://bioschemas.org/{name}" for name in ("Sample", "LabProtocol", "LabProcess")
} | {
    name: f"https://bioschemas.org/properties/{name}"
    for name in (
        *("computationalTool", "labEquipment", "reagent", "intendedUse", "executesLabProtocol"),
        *("parameterValue", "input", "output"),
    )
}
CONTEXT = ["https://w3id.org/ro/crate/1.2/context", BIOSCHEMAS]
FOLDERS = {"Study": "studies", "Assay": "assays", "Workflow": "workflows", "Run": "runs"}
WORKFLOW_TYPES = ["File", "ComputationalWorkflow", "SoftwareSourceCode", "LabProtocol"]
# Valid for ingest, but not JSON-LD.
UNCONVERTIBLE = b'{"@context": 42, "@graph": [{"@id": "./", "identifier": "unconvertible"}]}'


class Crate:
    """Each method adds an entity and returns a reference to it."""

    def __init__(self, **root):
        self.root = {"@id": "./", "@type": "Dataset", "additionalType": "Investigation"}
        self.root |= {"identifier": "trial", "hasPart": []} | root
        self.graph = [self.root]
        self.context = CONTEXT

    def add(self, kind, id=None, **properties):
        id = id or f"#n{len(self.graph)}"
        self.graph.append({"@id": id, "@type": kind, **properties})
        return {"@id": id}

    def part(self, kind, identifier, id=None, **properties):
        if kind in ("Workflow", "Run") and "mainEntity" not in properties:
            properties["mainEntity"] = self.tool()
        if kind == "Run":
            tool = properties["mainEntity"]
            call = {"name": "call", "instrument": tool, "executesLabProtocol": tool}
            invocation = self.add(["CreateAction", "LabProcess"], **call)
            properties["about"] = [invocation, *properties.get("about", [])]
        id = id or f"{FOLDERS[kind]}/{len(self.graph)}/"
        part = self.add("Dataset", id, additionalType=kind, identifier=identifier, **properties)
        self.root["hasPart"].append(part)
        return part

    def tool(self, parameter="reads", cwl_type="File", **properties):
        given = self.add("FormalParameter", additionalType=cwl_type, name=parameter)
        made = self.add("FormalParameter", additionalType="string", name="report")
        properties = {"name": "align", "input": given, "output": made} | properties
        return self.add(WORKFLOW_TYPES, **{"additionalType": "WorkflowProtocol"} | properties)

    def comment(self, name, text="text"):
        return self.add("Comment", name=name, text=text)

    def term(self, name, code="OBI:0000070"):
        return self.add("DefinedTerm", name=name, termCode=code)

    def value(self, name, value="1", kind="ParameterValue", **properties):
        return self.add("PropertyValue", additionalType=kind, name=name, value=value, **properties)

    def sample(self, name, kind="Sample", **properties):
        return self.add("Sample", additionalType=kind, name=name, **properties)

    def process(self, name, **properties):
        if "object" not in properties:
            properties["object"] = self.sample("in", "Source")
        if "result" not in properties:
            properties["result"] = self.sample("out")
        return self.add("LabProcess", name=name, **properties)

    def document(self):
        return {"@context": self.context, "@graph": self.graph}

    def encoded(self):
        return json.dumps(self.document()).encode()


def field_trial(rows=4):
    """Uses every part of arctrl's mapping, in ways that stock arctrl converts."""
    crate = Crate(name="Barley <under> drought & heat", description="Line one\nÜber 🌱 ")
    institute = crate.add("Organization", name="Example Institute")
    located = crate.add("Organization", name="Example Station", url="https://example.org/")
    person = crate.add(
        "Person",
        "http://orcid.org/0000-0000-0000-000X",
        givenName="Given",
        affiliation=institute,
        email="given@example.org",
        familyName="Family",
        jobTitle=[crate.term("author"), crate.term("curator", "NCIT:C69141")],
        address=crate.add("PostalAddress", addressCountry="DE", postalCode="00000"),
        disambiguatingDescription='Comment {Name = "Desk", Value = "3"}',
    )
    other = crate.add("Person", givenName="Other", affiliation=located, address="Main Street 1")
    doi = {"name": "DOI", "propertyID": "http://purl.obolibrary.org/obo/OBI_0002110"}
    article = crate.add(
        "ScholarlyArticle",
        headline="On barley",
        author=[person, crate.add("Person", givenName="Consortium")],
        identifier=crate.add("PropertyValue", value="10.1234/x", **doi),
        creativeWorkStatus=crate.term("published", "EFO:0001796"),
        comment=crate.comment("Pages", "1-9"),
    )
    crate.root |= {"creator": [person, other], "citation": article, "dateCreated": "2020-01-02"}
    crate.root |= {"comment": crate.comment("Funding"), "dateModified": "2021-02-03T04:05:06"}
    crate.root["license"] = crate.add("CreativeWork", "LICENSE", text="Use it.\n")

    species = crate.value(
        "Organism",
        "barley",
        "CharacteristicValue",
        valueReference="NCBITaxon:4513",
        columnIndex="0",
    )
    protocols = [
        crate.add(
            "LabProtocol",
            name=f"grow {number}",
            version="2",
            description="Sow and wait",
            url="https://example.org/grow",
            intendedUse=crate.term("growth protocol", "EFO:0003789"),
            labEquipment=crate.value("Chamber", f"C{number}", "Component", columnIndex="1"),
        )
        for number in range(2)
    ]
    growing, measuring = [], []
    for row in range(rows):
        heat = crate.value(
            "Heat", str(20 + row % 3), "FactorValue", unitText="°C", unitCode="UO:27"
        )
        plant = crate.sample(f"plant {row}", additionalProperty=heat)
        light = crate.value("Light", str(row), propertyID="PECO:0007224", columnIndex="2")
        growing.append(
            crate.process(
                f"growing_{row}",
                object=crate.sample(f"seed {row}", "Source", additionalProperty=species),
                result=plant,
                executesLabProtocol=protocols[row % 2],
                parameterValue=[light, crate.value("Water", "daily")],
                disambiguatingDescription=f'Comment {{Name = "Bench", Value = "{row}"}}',
            )
        )
        data = crate.add("File", name=f"scan.csv#col={row}", encodingFormat="text/csv")
        # Rows of several shapes share this table.
        settings = [crate.value(name) for name in ("Gain", "Speed", "Gain")[: row % 4]]
        measuring.append(
            crate.process("scanning", object=plant, result=data, parameterValue=settings)
        )
    uneven = [
        crate.process("storing", object=[], parameterValue=crate.value("Shelf")),
        crate.process("storing", executesLabProtocol=protocols[0]),
        crate.process("noting", object=[], result=[]),
        crate.process("linking", object=crate.add("URI", name="https://example.org/x"), result=[]),
    ]
    column = crate.add(
        "File", name="scan.csv#col=1", usageInfo="rfc7111", pattern=crate.term("float")
    )
    fragment = crate.add("PropertyValue", name="FragmentDescriptor", subjectOf=column)
    shared = {"creator": other, "comment": crate.comment("Season", "2020"), "description": "Text"}
    measured = {
        "variableMeasured": [crate.add("PropertyValue", name="height"), fragment],
        "measurementMethod": crate.term("imaging"),
        "measurementTechnique": crate.term("scanner", "https://example.org/scanner"),
    }
    crate.part(
        "Study",
        "growth",
        about=growing + uneven,
        citation=article,
        variableMeasured=fragment,
        **shared,
    )
    crate.part("Assay", "scans", name="Scans", about=measuring, **measured, **shared)
    software = crate.value("Aligner", "2.1", "Component")
    tool = crate.tool(
        version="1.0", computationalTool=software, intendedUse=crate.term("alignment")
    )
    crate.part("Workflow", "align", mainEntity=tool, **shared)
    step = crate.add("ComputationalWorkflow", name="first", identifier="align.cwl")
    chain = crate.tool("files", "File[]", additionalType="WorkflowDescription", hasPart=step)
    crate.part("Run", "first run", mainEntity=chain, about=measuring[:2], **measured, **shared)
    return crate
