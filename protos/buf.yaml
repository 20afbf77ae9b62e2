version: v2
lint:
  use: [STANDARD, COMMENTS]
  except:
    # Methods return their resource and share requests, as in Google's AIPs.
    - RPC_REQUEST_RESPONSE_UNIQUE
    - RPC_REQUEST_STANDARD_NAME
    - RPC_RESPONSE_STANDARD_NAME
  ignore: [google]
